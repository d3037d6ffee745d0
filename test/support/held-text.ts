/** A step of the model whose answer stops after `first`, until it is released. */
export function heldText(first: string, rest: string | string[]) {
  let release = () => {};
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  async function* text() {
    yield first;
    await released;
    yield* [rest].flat();
  }
  return { step: { text: text() }, release };
}
