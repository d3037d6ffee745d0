import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

// The developer's own instructions and skills stay out of every test, and of the programs that tests start.
process.env.MYAI_HOME = fileURLToPath(new URL("test", import.meta.url));

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: "unit",
          include: ["{client,router,vscode_extension}/**/*.test.{ts,tsx}"],
          testTimeout: 30_000,
        },
      },
      // These run the programs in dist/, so `make build` comes first.
      {
        test: {
          name: "system",
          include: ["test/system/**/*.test.ts"],
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        test: {
          name: "e2e",
          include: ["test/e2e/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 120_000,
          hookTimeout: 240_000,
        },
      },
      {
        test: {
          name: "extended",
          include: ["test/extended/**/*.test.ts"],
          fileParallelism: false,
          testTimeout: 300_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
