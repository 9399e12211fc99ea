export const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.min(Math.floor(values.length * share), values.length - 1)] ??
  Number.NaN;

export const median = (values: readonly number[]): number => quantile(values, 0.5);

/** Runs the measures in turn, round after round, so that a slow spell of the machine hits them alike. */
export async function alternate(rounds: number, ...measures: ((round: number) => Promise<number>)[]) {
  const samples = measures.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measures.entries()) samples[index]?.push(await measure(round));
  }
  return samples.map(median);
}

const rounded = (value: number) => Number(value.toPrecision(value < 100 ? 2 : 3)).toLocaleString('en');

/** Prints one row of the Markdown table. */
export function report(measure: string, unit: string, ours = Number.NaN, baseline?: number): void {
  const amount = (value: number) => `${rounded(value)} ${unit}`.trim();
  const beside =
    baseline === undefined
      ? ['', '']
      : [amount(baseline), baseline > 0 ? `${rounded(ours / baseline)}×` : ''];
  console.log(`| ${[measure, amount(ours), ...beside].join(' | ')} |`);
}
