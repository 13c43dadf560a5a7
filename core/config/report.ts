import type { Problem } from "../data/errors.ts";
import { isRecord } from "../util/json.ts";
import type { Path } from "./document.ts";
import type { Source } from "./source.ts";

export interface Findings {
  readonly problems: Problem[];
  readonly warnings: Problem[];
}

/** Records what is wrong in one source. It takes paths as they are in the source's own data. */
export class Report {
  readonly source: Source;
  readonly findings: Findings;
  /** For each list that lost an element, the positions that the others had. */
  readonly #survivors = new Map<string, readonly number[]>();
  readonly #blamed = new Set<string>();

  constructor(source: Source, findings: Findings) {
    this.source = source;
    this.findings = findings;
  }

  problem(path: Path, message: string): void {
    this.findings.problems.push(this.#describe(path, message));
    for (let length = 0; length <= path.length; length++) {
      this.#blamed.add(JSON.stringify(path.slice(0, length)));
    }
  }

  /** Reports something missing at `path`, unless a mistake already found in there may be the cause. */
  lack(path: Path, message: string): void {
    if (!this.blames(path)) this.problem(path, message);
  }

  /** Whether a problem was found at `path`, or below it. */
  blames(path: Path): boolean {
    return this.#blamed.has(JSON.stringify(path));
  }

  warning(path: Path, message: string): void {
    this.findings.warnings.push(this.#describe(path, message));
  }

  /** Notes that only these elements of the list at `path` were kept. */
  kept(path: Path, positions: readonly number[]): void {
    this.#survivors.set(JSON.stringify(path), positions);
  }

  /** Turns a path in what was read back into the path in the source. */
  original(path: Path): Path {
    const original: (string | number)[] = [];
    for (const key of path) {
      const survivors = typeof key === "number" ? this.#survivors.get(JSON.stringify(original)) : undefined;
      original.push(survivors?.[key as number] ?? key);
    }
    return original;
  }

  /** What the source holds at `path`, before anything was left out. */
  written(path: Path): unknown {
    return path.reduce((value, key) => (value as Record<string, unknown>)?.[key], this.source.data);
  }

  #describe(path: Path, message: string): Problem {
    const entry = path[0] === "agents" || path[0] === "workflows"
      ? this.written(path.slice(0, 2))
      : undefined;
    const name = isRecord(entry) && path.length > 1 ? entry.name ?? entry.agent_id : undefined;
    const named = typeof name === "string" && name ? path.with(1, name) : path;
    return { message, path: named, ...this.source.placeOf(path) };
  }
}
