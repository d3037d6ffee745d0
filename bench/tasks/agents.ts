/** How each agent is set up and started. Each gets the request and the project's test command, and nothing else. */

import { join } from "node:path";
import { toolsDir } from "../../test/support/real-ollama.ts";
import { MAX_REPLY_TOKENS } from "./proxy.ts";
import { bridge, INSIDE } from "./sandbox.ts";
import { WINDOW } from "./server.ts";
import type { Files } from "./task.ts";

export interface Agent {
  /** Files in the agent's home folder. */
  home: Files;
  /** A shell script that runs from the first task to the last, in a sandbox of its own. It prints "ready". */
  service?: string;
  /** A shell script, which finds the request in $PROMPT and the test command in $TEST_COMMAND. */
  script: string;
  /** Takes what the agent said to the user from its output. Without this, the model's replies are taken. */
  answer?(stdout: string): string;
}

const PEERS = join(toolsDir, "peers");
const MODEL_URL = `http://127.0.0.1:${INSIDE.modelPort}/v1`;
const NEVER_SECONDS = 86_400;

const HOST_PORT = 8700;

/** One host serves all tasks, as it does for a user, and so may learn how the model behaves. */
const ours: Agent = {
  home: {},
  service: `
    PATH="$PATH:${INSIDE.build}"
    myai-relay --state-dir ~/host --tunnels none --listen 127.0.0.1:${HOST_PORT} --openai ${MODEL_URL} >~/host.log 2>&1 &
    until grep -qs 'listening on' ~/host.log; do kill -0 $! || { cat ~/host.log >&2; exit 1; }; sleep 0.1; done
    socat -t 86400 UNIX-LISTEN:${INSIDE.shared}/host.sock,fork TCP:127.0.0.1:${HOST_PORT} &
    link=$(myai-relay pair --state-dir ~/host --json | node -p 'JSON.parse(fs.readFileSync(0)).link')
    myai-agent --state-dir ${INSIDE.shared}/agent --connect "$link" >&2 && echo ready && wait`,
  script: `
    PATH="$PATH:${INSIDE.build}"
    ${bridge(HOST_PORT, "host.sock")}
    if myai-agent --help | grep -q -e '--check '; then set -- --check "$TEST_COMMAND"; fi
    myai-agent --state-dir ${INSIDE.shared}/agent "$@" --allow edit_file,write_file,run_command --json -- "$PROMPT"`,
  answer: (stdout) =>
    stdout
      .split("\n")
      .flatMap((line) => (line.endsWith("}") ? [JSON.parse(line)] : []))
      .flatMap((event) => (event.type === "assistant" ? [event.text ?? ""] : []))
      .join("\n"),
};

/** Whole files are Aider's edit format for weak models. The long history keeps it from spending requests on summaries. */
const aider: Agent = {
  home: {
    ".aider.model.metadata.json": JSON.stringify({
      "openai/local": {
        max_input_tokens: WINDOW,
        max_output_tokens: MAX_REPLY_TOKENS,
        litellm_provider: "openai",
        mode: "chat",
      },
    }),
    ".aider.model.settings.yml": JSON.stringify([
      { name: "openai/local", edit_format: "whole", use_repo_map: true },
    ]),
    // A fresh list of prices, without which Aider tries to download one.
    ".aider/caches/model_prices_and_context_window.json": '{"none": {}}',
  },
  script: `
    LITELLM_LOCAL_MODEL_COST_MAP=True '${PEERS}/aider/bin/aider' --model openai/local \\
      --openai-api-base ${MODEL_URL} --openai-api-key none --timeout ${NEVER_SECONDS} --max-chat-history-tokens ${WINDOW} \\
      --yes-always --no-auto-commits --no-gitignore --no-analytics --no-check-update --no-show-release-notes \\
      --no-show-model-warnings --no-detect-urls --no-pretty --no-fancy-input --map-refresh always \\
      --test-cmd "$TEST_COMMAND" --auto-test --message="$PROMPT"`,
};

const pi: Agent = {
  home: {
    ".pi/agent/models.json": JSON.stringify({
      providers: {
        local: {
          baseUrl: MODEL_URL,
          api: "openai-completions",
          apiKey: "none",
          compat: { supportsDeveloperRole: false, supportsReasoningEffort: false },
          models: [{ id: "local", contextWindow: WINDOW, maxTokens: MAX_REPLY_TOKENS }],
        },
      },
    }),
    // By default pi keeps 16,384 tokens free, and so would summarise at once in this window.
    ".pi/agent/settings.json": JSON.stringify({
      compaction: { reserveTokens: 2 * MAX_REPLY_TOKENS },
      retry: { provider: { timeoutMs: NEVER_SECONDS * 1000 } },
    }),
  },
  script: `
    printf '%s\\n\\nIf you change code, check it by running: %s' "$PROMPT" "$TEST_COMMAND" |
      '${PEERS}/node_modules/.bin/pi' --offline --no-session --provider local --model local -p`,
};

export const AGENTS = { ours, aider, pi };
