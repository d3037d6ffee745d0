import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// The developer's own instructions and skills stay out of every test, and of the programs that tests start.
process.env.MYAI_HOME = fileURLToPath(new URL("test", import.meta.url));

// No test asserts speed. These limits only end a test that hangs, so they leave room for a loaded machine.
const expect = { poll: { timeout: 30_000 } };
const limits = { expect, testTimeout: 180_000, hookTimeout: 180_000 };
// The programs speak the language of the locale.
const env = { LC_ALL: "C.UTF-8" };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["{client,router,vscode_extension}/**/*.test.{ts,tsx}"],
          ...limits,
        },
      },
      // These run the programs in dist/, so `make build` comes first.
      {
        test: {
          name: "system",
          include: ["test/system/**/*.test.ts"],
          ...limits,
          env,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          fileParallelism: false,
          expect,
          env,
          testTimeout: 300_000,
          hookTimeout: 420_000,
        },
      },
      {
        test: {
          name: "extended",
          include: ["test/extended/**/*.test.ts"],
          fileParallelism: false,
          expect,
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
