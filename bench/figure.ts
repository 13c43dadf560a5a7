/** One measurement of a feature. Each file in features/ exports `measure(effort: Effort): Promise<Figure[]>`. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  target?: string;
  met?: boolean;
}

/** A figure whose target is a ceiling. */
export function atMost(ceiling: number, figure: Figure): Figure {
  return { ...figure, target: `≤ ${ceiling}`, met: figure.value <= ceiling };
}

/** A count as it stands in a figure's name. */
export function counted(count: number): string {
  return count.toLocaleString("en");
}
