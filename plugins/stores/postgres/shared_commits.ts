import { clearTimeout, setTimeout } from "node:timers";
import { setImmediate } from "node:timers/promises";
import type { Shared, Statement } from "../sql/script.ts";
import { type AppendRow, appendStatement } from "./append_statement.ts";

/** A statement takes no more appends once their entries are this long. */
const MOST_CHARACTERS = 1024 * 1024;
/** A statement that takes longer, as on a locked account or a dead connection, no longer holds the next one up. */
const LONGEST_TURN_MS = 100;

/** Runs the statement, and gives its rows. It gives nothing where the outcome is unknown, and fails where it failed. */
type Send = (statement: Statement) => Promise<readonly { place: number }[] | undefined>;

interface Waiting {
  readonly row: AppendRow;
  resolve(outcome: Shared): void;
}

/** Lets the appends of all runs share statements, and so commits. Those that come while one is in flight make the next. */
export class SharedCommits {
  readonly #send: Send;
  readonly #waiting: Waiting[] = [];
  #sending: Promise<void> | undefined;

  constructor(send: Send) {
    this.#send = send;
  }

  add(row: AppendRow): Promise<Shared> {
    return new Promise((resolve) => {
      this.#waiting.push({ row, resolve });
      this.#sending ??= this.#sendAll();
    });
  }

  async #sendAll(): Promise<void> {
    while (this.#waiting.length) {
      // The runs that the last statement has let go on can still join this one.
      await setImmediate();
      const turn = Promise.withResolvers<void>();
      const timer = setTimeout(turn.resolve, LONGEST_TURN_MS);
      this.#commit(this.#takeGroup()).then(turn.resolve);
      await turn.promise;
      clearTimeout(timer);
    }
    this.#sending = undefined;
  }

  #takeGroup(): Waiting[] {
    let total = 0;
    const last = this.#waiting.findIndex(({ row }) => (total += row.entries.length) >= MOST_CHARACTERS);
    return this.#waiting.splice(0, last < 0 ? Infinity : last + 1);
  }

  async #commit(group: readonly Waiting[]): Promise<void> {
    // Where the server refuses the statement, each append finds out alone whether it was the cause.
    const rows = await this.#send(appendStatement(group.map(({ row }) => row))).catch(() => []);
    const written = new Set(rows?.map(({ place }) => place));
    group.forEach(({ resolve }, place) =>
      resolve(written.has(place) ? "written" : rows ? "skipped" : "unknown")
    );
  }
}
