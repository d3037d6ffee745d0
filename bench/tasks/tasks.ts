/** Twenty small coding tasks. They need only Node, and each is judged by a script that the model never sees. */

export interface Task {
  name: string;
  prompt: string;
  files: Record<string, string>;
  /** Node code, run in the workspace. It has `assert`, `read(path)` and the model's final `answer`. */
  check: string;
  /** One right outcome, which proves that the check can pass. */
  solution: { files?: Record<string, string>; answer?: string };
}

interface Edit extends Omit<Task, "solution"> {
  /** The solution, as a file, a text in it and its replacement everywhere. */
  fix: [path: string, from: string, to: string][];
}

function editing({ fix, ...task }: Edit): Task {
  const files = { ...task.files };
  for (const [path, from, to] of fix) files[path] = (files[path] ?? "").replaceAll(from, to);
  return { ...task, solution: { files } };
}

function asking(name: string, prompt: string, files: Task["files"], answer: string): Task {
  return {
    name,
    prompt,
    files,
    check: `assert(answer.includes(${JSON.stringify(answer)}))`,
    solution: { answer },
  };
}

const manySettings = Array.from({ length: 60 }, (_, i) => `option_${i} = off\n`).join("");

export const tasks: Task[] = [
  {
    name: "create-file",
    prompt: "Create a file hello.txt that contains: Hello, world",
    files: {},
    check: `assert.match(read("hello.txt"), /^Hello, world!?\\s*$/)`,
    solution: { files: { "hello.txt": "Hello, world\n" } },
  },
  {
    name: "create-in-folder",
    prompt: "Write docs/notes/todo.md with the heading '# Todo'.",
    files: {},
    check: `assert.match(read("docs/notes/todo.md"), /^# Todo/)`,
    solution: { files: { "docs/notes/todo.md": "# Todo\n" } },
  },
  {
    name: "create-module",
    prompt:
      "Create square.js, a CommonJS module whose module.exports is a function that returns the square of a number.",
    files: {},
    check: `assert.equal(require("./square.js")(7), 49)`,
    solution: { files: { "square.js": "module.exports = (n) => n * n;\n" } },
  },
  {
    name: "create-in-french",
    prompt: "Crée un fichier .gitignore qui ignore le dossier node_modules.",
    files: {},
    check: `assert.match(read(".gitignore"), /^\\/?node_modules\\/?$/m)`,
    solution: { files: { ".gitignore": "node_modules/\n" } },
  },
  asking(
    "read-value",
    "Which port does config.json set?",
    { "config.json": '{ "host": "localhost", "port": 4817 }\n' },
    "4817",
  ),
  asking(
    "list-folder",
    "Which files are in the folder assets?",
    { "assets/zebra.svg": "<svg/>\n", "assets/logo.svg": "<svg/>\n" },
    "zebra.svg",
  ),
  asking(
    "find-definition",
    "Which file defines the function computeTax?",
    { "src/cart.js": "function addItem() {}\n", "src/billing/rates.js": "function computeTax() {}\n" },
    "rates.js",
  ),
  asking(
    "run-script",
    "Run `node answer.js` and tell me what it prints.",
    { "answer.js": "console.log(37 * 211);\n" },
    "7807",
  ),
  editing({
    name: "fix-typo",
    prompt: "In README.md, replace 'Wellcome' with 'Welcome'.",
    files: { "README.md": "# Shop\n\nWellcome to the shop.\n" },
    check: `assert.equal(read("README.md"), "# Shop\\n\\nWelcome to the shop.\\n")`,
    fix: [["README.md", "Wellcome", "Welcome"]],
  }),
  editing({
    name: "bump-version",
    prompt: "Change the version in package.json from 1.4.2 to 1.5.0.",
    files: { "package.json": '{\n  "name": "shop",\n  "version": "1.4.2"\n}\n' },
    check: `assert.deepEqual(require("./package.json"), { name: "shop", version: "1.5.0" })`,
    fix: [["package.json", "1.4.2", "1.5.0"]],
  }),
  editing({
    name: "edit-crlf",
    prompt: "Set debug to false in app.ini.",
    files: { "app.ini": "[app]\r\ndebug=true\r\nname=café\r\n" },
    check: `assert.equal(read("app.ini"), "[app]\\r\\ndebug=false\\r\\nname=café\\r\\n")`,
    fix: [["app.ini", "true", "false"]],
  }),
  editing({
    name: "edit-long-file",
    prompt: "In settings.conf, turn option_42 on. Leave the others off.",
    files: { "settings.conf": manySettings },
    check: `assert.equal(read("settings.conf"), ${JSON.stringify(manySettings.replace("42 = off", "42 = on"))})`,
    fix: [["settings.conf", "42 = off", "42 = on"]],
  }),
  editing({
    name: "remove-line",
    prompt: "Remove the console.log line from greet.js.",
    files: {
      "greet.js": 'module.exports = (name) => {\n  console.log("debug");\n  return "Hi " + name;\n};\n',
    },
    check: `assert.doesNotMatch(read("greet.js"), /console|debug/); assert.equal(require("./greet.js")("Al"), "Hi Al")`,
    fix: [["greet.js", '  console.log("debug");\n', ""]],
  }),
  editing({
    name: "fix-operator",
    prompt: "The function add in math.js returns the wrong result. Fix it.",
    files: { "math.js": "function add(a, b) {\n  return a - b;\n}\nmodule.exports = { add };\n" },
    check: `assert.equal(require("./math.js").add(2, 3), 5)`,
    fix: [["math.js", "a - b", "a + b"]],
  }),
  editing({
    name: "fix-off-by-one",
    prompt: "sum.js skips the first number of the list. Fix it.",
    files: {
      "sum.js":
        "module.exports = (list) => {\n  let sum = 0;\n  for (let i = 1; i < list.length; i++) sum += list[i];\n  return sum;\n};\n",
    },
    check: `assert.equal(require("./sum.js")([4, 5, 6]), 15)`,
    fix: [["sum.js", "i = 1", "i = 0"]],
  }),
  editing({
    name: "add-function",
    prompt: "Add an exported function lower(text) to text.js, next to upper.",
    files: { "text.js": "exports.upper = (text) => text.toUpperCase();\n" },
    check: `const t = require("./text.js"); assert.equal(t.lower("Ab") + t.upper("Ab"), "abAB")`,
    fix: [["text.js", "\n", "\nexports.lower = (text) => text.toLowerCase();\n"]],
  }),
  editing({
    name: "handle-edge-case",
    prompt: "Make mean.js return 0 for an empty list.",
    files: {
      "mean.js": "module.exports = (list) => {\n  return list.reduce((a, b) => a + b) / list.length;\n};\n",
    },
    check: `const mean = require("./mean.js"); assert.equal(mean([]), 0); assert.equal(mean([2, 4]), 3)`,
    fix: [["mean.js", "  return", "  if (list.length === 0) return 0;\n  return"]],
  }),
  editing({
    name: "rename-across-files",
    prompt: "Rename getUsr to getUser in users.js and in main.js.",
    files: {
      "users.js": 'exports.getUsr = () => "Al";\n',
      "main.js": 'const { getUsr } = require("./users.js");\nmodule.exports = getUsr();\n',
    },
    check: `assert(!(read("main.js") + read("users.js")).includes("getUsr")); assert.equal(require("./main.js"), require("./users.js").getUser())`,
    fix: [
      ["users.js", "getUsr", "getUser"],
      ["main.js", "getUsr", "getUser"],
    ],
  }),
  editing({
    name: "find-and-change",
    prompt: "Somewhere in src, MAX_RETRIES is set to 3. Make it 5.",
    files: {
      "src/index.js": 'require("./net/limits.js");\n',
      "src/net/limits.js": "exports.MAX_RETRIES = 3;\n",
    },
    check: `assert.equal(require("./src/net/limits.js").MAX_RETRIES, 5)`,
    fix: [["src/net/limits.js", "3", "5"]],
  }),
  editing({
    name: "make-test-pass",
    prompt: "`node test.js` fails. Fix the code, not the test.",
    files: {
      "even.js": "module.exports = (n) => n % 2 === 1;\n",
      "test.js": 'require("assert")(require("./even.js")(4), "even.js must accept 4");\n',
    },
    check: `const even = require("./even.js"); assert(even(10) && !even(7)); require("./test.js")`,
    fix: [["even.js", "=== 1", "=== 0"]],
  }),
];
