/** How much to measure. */
export interface Effort {
  /** Multiplies the size of each job. */
  readonly scale: number;
  /** Fresh processes for each figure. */
  readonly rounds: number;
}

export const FULL: Effort = { scale: 1, rounds: 5 };

export function scaled(size: number, { scale }: Effort): number {
  return Math.max(2, Math.round(size * scale));
}
