/**
 * The whole lines of `before` that have to be replaced, and by what, to get `after`. An edit this small leaves
 * the cursor and folds elsewhere alone, and whole lines never split a CRLF or a character.
 */
export function differingSpan(before: string, after: string): { start: number; end: number; text: string } {
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  for (let index = 0; index < shortest && before[index] === after[index]; index++) {
    if (before[index] === "\n") start = index + 1;
  }
  let tail = 0;
  for (let back = 1; back <= shortest - start && before.at(-back) === after.at(-back); back++) {
    if (before.at(-back) === "\n") tail = back - 1;
  }
  return { start, end: before.length - tail, text: after.slice(start, after.length - tail) };
}
