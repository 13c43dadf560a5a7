import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { createContext, Script } from "node:vm";

/** `tool_settings.run_code`. */
export interface Limits {
  readonly max_steps: number;
  readonly cpu_ms: number;
  readonly memory_mb: number;
  readonly max_bytes: number;
  readonly max_calls: number;
  readonly max_concurrency: number;
}

/** QuickJS asks whether to stop once in this many function calls and turns of a loop. */
const STEPS_A_CHECK = 10_000;
const PAGES_A_MB = 16;
/** The least and the most that the QuickJS build takes. */
const [LEAST_MB, MOST_MB] = [16, 2_048];

const WORK = new Script("work()");
const timed = createContext({});
// Scripts compute on this thread, so they take turns, and other runs go on between any two turns.
let queue: Promise<unknown> = Promise.resolve();

/** QuickJS's own memory limit misses typed arrays, so the bound is on all of its memory. */
class BoundedMemory extends WebAssembly.Memory {
  /** Whether the latest request for more was refused. */
  exhausted = false;

  override grow(pages: number): number {
    this.exhausted = true;
    const before = super.grow(pages);
    this.exhausted = false;
    return before;
  }
}

/** What one script may use of the processor and of memory. A script cannot catch the passing of a limit. */
export class Budget {
  readonly memory: BoundedMemory;
  readonly #limits: Limits;
  readonly #megabytes: number;
  #steps = 0;
  #spentMs = 0;
  #turnStartedAt = 0;
  #passed: string | undefined;

  constructor(limits: Limits) {
    this.#limits = limits;
    this.#megabytes = Math.min(Math.max(limits.memory_mb, LEAST_MB), MOST_MB);
    this.memory = new BoundedMemory({
      initial: LEAST_MB * PAGES_A_MB,
      maximum: this.#megabytes * PAGES_A_MB,
    });
  }

  get isSpent(): boolean {
    return this.#passed !== undefined;
  }

  /** Ends the script for a limit that is counted elsewhere. The first reason stands. */
  stop(reason: string): void {
    this.#passed ??= reason;
  }

  /** QuickJS's interrupt handler. The count of steps is the same each time that a script is run. */
  shouldStop(): boolean {
    this.#steps += STEPS_A_CHECK;
    if (this.#steps > this.#limits.max_steps) {
      this.stop(`it took over ${this.#limits.max_steps} steps (max_steps)`);
    }
    if (this.#spentMs + performance.now() - this.#turnStartedAt > this.#limits.cpu_ms) this.#stopForTime();
    this.#checkMemory();
    return this.isSpent;
  }

  /** Runs QuickJS for one turn. Returns why the script must end, if it must. QuickJS is then unusable. */
  spend(work: () => void): Promise<string | undefined> {
    const done = queue.then(() => yieldToEventLoop()).then(() => this.#takeTurn(work));
    queue = done.catch(() => {});
    return done;
  }

  #takeTurn(work: () => void): string | undefined {
    timed.work = (): void => {
      this.#turnStartedAt = performance.now();
      work();
      this.#spentMs += performance.now() - this.#turnStartedAt;
    };
    try {
      // A built-in function, such as a search of a long text, counts no steps. Only this timeout ends it.
      WORK.runInContext(timed, { timeout: Math.max(1, Math.ceil(this.#limits.cpu_ms - this.#spentMs)) });
    } catch (error) {
      this.#checkMemory();
      if ((error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT") this.#stopForTime();
      // QuickJS does not see every recursion of its own before the host's stack is full.
      else if (error instanceof RangeError) this.stop("it nested calls or data too deeply");
      else if (!this.#passed) throw error;
    } finally {
      timed.work = undefined;
    }
    this.#checkMemory();
    return this.#passed;
  }

  #stopForTime(): void {
    this.stop(`it computed for over ${this.#limits.cpu_ms} ms (cpu_ms)`);
  }

  #checkMemory(): void {
    if (this.memory.exhausted) this.stop(`it needed over ${this.#megabytes} MB of memory (memory_mb)`);
  }
}
