/** One way in which a run can go on. */
export interface Option<Value> {
  /** For the trace. */
  readonly label?: string;
  readonly value: Value;
  /** Faults come last in a list of options. */
  readonly isFault?: boolean;
}

interface Point {
  readonly id: string;
  readonly chosen: number;
  readonly count: number;
}

/** The choices that lead to a path: those of another path up to a point, and there a different one. */
export interface Branch {
  readonly points: readonly Point[];
  readonly at: number;
  readonly chosen: number;
}

/** The choices of one run. Those that its branch has not fixed are each the first option. */
export class Path {
  readonly trace: string[] = [];
  readonly #fixed: Map<string, number>;
  readonly #points: Point[] = [];
  readonly #visits = new Map<string, number>();
  #faultsLeft: number;

  constructor(maxFaults: number, branch?: Branch) {
    const { points = [], at = 0 } = branch ?? {};
    this.#fixed = new Map(points.slice(0, at).map(({ id, chosen }) => [id, chosen]));
    if (branch) this.#fixed.set(points[at].id, branch.chosen);
    this.#faultsLeft = maxFaults;
  }

  /** `place` names the choice, so that it is known again however the run's branches interleave. */
  choose<Value>(place: string, given: readonly Option<Value>[]): Value {
    const visit = (this.#visits.get(place) ?? 0) + 1;
    this.#visits.set(place, visit);
    const id = `${place} ${visit}`;
    const options = this.#faultsLeft ? given : given.filter(({ isFault }) => !isFault);
    const chosen = Math.min(this.#fixed.get(id) ?? 0, options.length - 1);
    const { label, value, isFault } = options[chosen];
    this.#points.push({ id, chosen, count: options.length });
    if (label) this.trace.push(label);
    if (isFault) this.#faultsLeft--;
    return value;
  }

  /** The paths that differ from this one first at a point that was not fixed. No other path leads to them. */
  *branches(): Generator<Branch> {
    for (const [at, { id, count }] of this.#points.entries()) {
      if (this.#fixed.has(id)) continue;
      for (let chosen = 1; chosen < count; chosen++) yield { points: this.#points, at, chosen };
    }
  }
}
