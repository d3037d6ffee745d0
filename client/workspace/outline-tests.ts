// Guesses how a project's tests run.

/** The first folder's files, by relative path. A file that is missing, or may not be read, has no text. */
export interface ProjectTop {
  read(path: string): string | undefined;
  exists(path: string): boolean;
  list(folder: string): string[];
}

const onWindows = process.platform === "win32";

/** By the file that only their projects have. */
const plainCommands = {
  "go.mod": "go test ./...",
  "Cargo.toml": "cargo test",
  "pom.xml": "mvn test",
  "mix.exs": "mix test",
  "Package.swift": "swift test",
  ".rspec": "bundle exec rspec",
  "deno.json": "deno test",
};

const packageManagers = {
  "pnpm-lock.yaml": "pnpm test",
  "yarn.lock": "yarn test",
  "bun.lock": "bun run test",
  "bun.lockb": "bun run test",
};

const firstPresent = (top: ProjectTop, commands: Record<string, string>) =>
  Object.entries(commands).find(([file]) => top.exists(file))?.[1];

/** A language's own command needs least set-up. Of a project in several, only the Makefile runs all the tests. */
export function testCommand(top: ProjectTop): string | undefined {
  const own = [firstPresent(top, plainCommands), nodeTests(top), pythonTests(top), gradleTests(top)].filter(
    Boolean,
  );
  const hasTarget = /^test\s*:(?!=)/m.test(top.read("Makefile") ?? "");
  return hasTarget && own.length !== 1 ? "make test" : own[0];
}

function nodeTests(top: ProjectTop): string | undefined {
  let script: unknown;
  try {
    script = JSON.parse(top.read("package.json") ?? "").scripts.test;
  } catch {
    return undefined;
  }
  if (typeof script !== "string" || script.includes("no test specified")) return undefined;
  return firstPresent(top, packageManagers) ?? "npm test";
}

function gradleTests(top: ProjectTop): string | undefined {
  if (top.exists("gradlew")) return onWindows ? ".\\gradlew test" : "./gradlew test";
  return top.exists("build.gradle") || top.exists("build.gradle.kts") ? "gradle test" : undefined;
}

/** `python -m` puts the project on the module path, which a bare `pytest` does not. */
function pythonTests(top: ProjectTop): string | undefined {
  const local = onWindows ? ".venv\\Scripts\\python.exe" : ".venv/bin/python";
  const system = onWindows ? "python" : "python3";
  const python = top.exists("uv.lock") ? "uv run python" : top.exists(local) ? local : system;
  const settings = ["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"];
  const namesPytest =
    ["pytest.ini", "conftest.py", "tests/conftest.py"].some((file) => top.exists(file)) ||
    settings.some((file) => top.read(file)?.includes("pytest"));
  if (namesPytest) return `${python} -m pytest`;
  if (top.exists("manage.py")) return `${python} manage.py test`;
  for (const folder of ["tests", "test", "."]) {
    const sample = top.list(folder).find((name) => /^test_.*\.py$|_test\.py$/.test(name));
    if (!sample) continue;
    const isUnittest = sample.startsWith("test_") && top.read(`${folder}/${sample}`)?.includes("TestCase");
    if (!isUnittest) return `${python} -m pytest`;
    const isFoundFromTop = folder === "." || top.exists(`${folder}/__init__.py`);
    return `${python} -m unittest${isFoundFromTop ? "" : ` discover -s ${folder}`}`;
  }
  return undefined;
}
