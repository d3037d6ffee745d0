import fc from "fast-check";
import { expect, test } from "vitest";
import { newSyntaxError, syntaxErrors } from "./check.ts";

/** Each text is sound. Without what stands between « and », it is wrong at the given line. */
const samples: [string, number, string][] = [
  ["a.py", 3, "import os\n\ndef f(a)«:»\n    x = 'é'\n    return a\n\ndef g():\n    pass\n"],
  ["a.py", 1, "def f():\n«    »return 1\n"],
  ["a.py", 4, "def f():\n    a = 1\n# note\n  «  »b = 2\n"],
  ["a.py", 4, "def f(a):\n    if a:\n        b()\n   « »else:\n        c()\n"],
  ["a.py", 3, "class A:\n    @property\n   « »def f(self): return 1\n"],
  ["a.js", 2, "const a = <b />;\nconst é = [1«,» 2];\n"],
  ["a.ts", 2, "const a = <T>(b: T) => <number>b;\nlet c: «string» = '';\n"],
  ["a.tsx", 1, "const a: Node = <p>b«</p>»;\n"],
  ["A.java", 2, "class A {\n  void f() { int x = 1«;»\n    int y; }\n}\n"],
  ["a.cs", 2, "class A {\n  int x«;»\n}\n"],
  ["a.c", 2, "int main(void) {\n  return 0«;»\n}\n"],
  ["a.cpp", 2, "template <class T> T f(T a) {\n  return g(a«)»;\n}\n"],
  ["a.go", 3, "package a\n\nfunc f() { g(1«,» 2) }\n\ntype A struct{}"],
  ["a.rs", 2, "fn a() {\n    let x = 1«;»\n    let y = 2;\n}\n"],
  ["a.php", 2, "<?php\necho 1«;»\necho 2;\n"],
  ["a.rb", 4, "def a\n  if b\n    c\n«  end\n»end\n"],
  ["a.sh", 2, "if a; then\n  b\n«fi\n»"],
  ["a.json", 3, '{\n  "a": 1«,»\n  "b": 2\n}\n'],
  ["tsconfig.json", 2, '{ // note\n  "a": [1«,» 2],\n}\n'],
  ["a.yml", 3, "a: !Ref x\nb: 1\n«b»b: 2\n---\nc: 3\n"],
  ["a.toml", 2, "[a]\nb = «9007199254740993»\n"],
];

test.each(samples)("%s, line %i", async (path, line, sample) => {
  const [sound, broken] = [sample.replace(/[«»]/g, ""), sample.replace(/«.*»/s, "")];
  for (const save of [(text: string) => text, (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
    expect(await syntaxErrors(path, save(sound))).toEqual([]);
    expect(await newSyntaxError(path, save(sound), save(broken))).toMatchObject({ line });
  }
});

test("an error that was there before is not new, wherever it has moved", async () => {
  const before = "let a = [1 2];\nlet b = 1;\n";
  expect(await newSyntaxError("a.js", before, `// moved\n${before}`)).toBeUndefined();
  expect(await newSyntaxError("a.js", before, `${before}let c = (;\n`)).toMatchObject({ line: 3 });
});

test("plain JSON has no comments, and what cannot be judged is not", async () => {
  expect(await syntaxErrors("package.json", "{} // note")).toHaveLength(1);
  expect(await newSyntaxError("a.json", "// note\n[1, 2]", "// note\n[1 2]")).toMatchObject({ line: 2 });
  expect(await syntaxErrors("notes.txt", "(")).toBeUndefined();
  expect(await syntaxErrors("chart.yaml", "{{- if .a }}\nb: [\n")).toBeUndefined();
  expect(await syntaxErrors("large.js", "(".repeat(600_000))).toBeUndefined();
});

test("any damage gives errors on lines that exist", async () => {
  const damage = fc.tuple(
    fc.constantFrom(...samples),
    fc.nat(60),
    fc.string({ unit: "binary", maxLength: 5 }),
  );
  const property = fc.asyncProperty(damage, async ([[path, , sample], at, junk]) => {
    const text = sample.slice(0, at) + junk + sample.slice(at + 2);
    const errors = await syntaxErrors(path, text);
    expect(errors).toBeDefined();
    for (const { line, source } of errors ?? []) expect(text.split("\n")[line - 1]).toContain(source);
  });
  await fc.assert(property, { seed: 14, numRuns: 200 });
});
