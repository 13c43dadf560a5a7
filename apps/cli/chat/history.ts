import { appendFileSync, readFileSync, writeFileSync } from "node:fs";

const MOST_LINES = 500;
const LONGEST_LINE = 10_000;

/** What was typed before, for the arrow keys. Each line of its file is a JSON string. */
export class History {
  /** The latest first. */
  readonly lines: string[];
  readonly #file: string | undefined;

  /** Without a file, or with one that cannot be written, it lasts as long as the process. */
  constructor(file?: string) {
    const all = file ? linesIn(file) : [];
    this.#file = file;
    this.lines = all.slice(-MOST_LINES).reverse();
    if (all.length > 2 * MOST_LINES) this.#save(writeFileSync, all.slice(-MOST_LINES));
  }

  add(line: string): void {
    if (!line.trim() || line.length > LONGEST_LINE || line === this.lines[0]) return;
    this.lines.unshift(line);
    this.lines.splice(MOST_LINES);
    this.#save(appendFileSync, [line]);
  }

  #save(write: typeof appendFileSync, lines: readonly string[]): void {
    try {
      if (this.#file) {
        write(this.#file, lines.map((line) => `${JSON.stringify(line)}\n`).join(""), { mode: 0o600 });
      }
    } catch {
      // A chat is worth more than its history.
    }
  }
}

function linesIn(file: string): string[] {
  const parsed = (read: () => string[]): string[] => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return parsed(() => readFileSync(file, "utf8").split("\n")).flatMap((line) =>
    parsed(() => [String(JSON.parse(line))])
  );
}
