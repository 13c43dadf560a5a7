const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

/** Functions that colour text, or leave it as it is. */
export type Style = Readonly<Record<keyof typeof CODES, (text: string) => string>>;

export function styleOf(coloured: boolean): Style {
  const painters = Object.entries(CODES).map(([name, [on, off]]) => [
    name,
    (text: string): string => coloured && text ? `\x1b[${on}m${text}\x1b[${off}m` : text,
  ]);
  return Object.fromEntries(painters);
}
