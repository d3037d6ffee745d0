export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))] ?? Number.NaN;
export const spread = (millis: number[]) =>
  `${percentile(millis, 0.5).toFixed(2)} / ${percentile(millis, 0.99).toFixed(2)} ms`;
export const row = (name: string, value: string, target = "") =>
  console.log(name.padEnd(54), value.padEnd(24), target);

export async function timed(job: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await job();
  return performance.now() - startedAt;
}
