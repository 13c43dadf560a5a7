export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** Three digits are already more than the noise allows. */
export function rounded(value: number): number {
  return Number(value.toPrecision(3));
}
