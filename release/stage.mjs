// Lays out, in dist/stage, the npm package of myai-agent and the notices for the archives.
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { goNotices, npmNotices, standaloneNotices } from "./notices.mjs";

const stage = "dist/stage";
const agent = `${stage}/myai-agent`;
const notices = "THIRD-PARTY-NOTICES.txt";
const { version, license } = JSON.parse(readFileSync("client/package.json", "utf8"));
const manifest = {
  name: "myai-agent",
  version,
  description: "The command-line client of My_AI Relay, a self-hosted coding agent",
  license,
  type: "commonjs",
  bin: { "myai-agent": "myai-agent.js" },
  engines: { node: ">=20.9" },
};

rmSync(stage, { recursive: true, force: true });
mkdirSync(agent, { recursive: true });
writeFileSync(`${stage}/${notices}`, goNotices() + npmNotices() + standaloneNotices());
writeFileSync(`${agent}/${notices}`, npmNotices());
writeFileSync(`${agent}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
copyFileSync("dist/myai-agent", `${agent}/myai-agent.js`);
copyFileSync("release/myai-agent.md", `${agent}/README.md`);
copyFileSync("LICENSE", `${agent}/LICENSE`);
