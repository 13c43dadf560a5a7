/** One measurement of a feature. Each file in features/ exports `measure(): Promise<Figure[]>`. */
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
