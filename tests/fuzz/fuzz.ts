import assert from "node:assert/strict";
import process from "node:process";
import * as fc from "fast-check";
import { TroupeError } from "../../core/data/errors.ts";
import { CRASH } from "../support/damage.ts";
import { mutations, STRETCH } from "./mutate.ts";

export interface Target {
  readonly name: string;
  /** Inputs that it takes. */
  readonly seeds: string[];
  /** Pieces of its own syntax, to mix in. */
  readonly words?: string[];
  /** How a parser refuses whose callers add the file and the key. Any other must throw a `TroupeError`. */
  readonly refusal?: RegExp;
  /** Parses the text, and asserts what must hold of the result. `cut` makes chunks, as a network would. */
  check(text: string, cut: <Whole extends string | Uint8Array>(whole: Whole) => Whole[]): unknown;
}

export interface Fault {
  readonly text: string;
  readonly error: Error;
}

interface Options {
  /** With this, very long inputs are tried too, and one that takes more CPU time is a fault. */
  readonly slowMs?: number;
  readonly onInput?: (text: string) => void;
}

/** Feeds one target, and keeps an example of each kind of fault. */
export class Fuzzer {
  readonly faults = new Map<string, Fault>();
  inputs = 0;
  refused = 0;

  constructor(readonly target: Target, readonly options: Options = {}) {}

  async run(seed: number, numRuns: number) {
    const { seeds, words = [] } = this.target;
    const texts = mutations(seeds, words, this.options.slowMs !== undefined);
    const sizes = fc.array(fc.integer({ min: 1, max: 200 }), { minLength: 1 });
    let fault: Fault;
    const property = fc.asyncProperty(texts, sizes, async (text, sizes) => {
      const error = await this.#try(text, sizes).then(() => undefined, (error) => error);
      if (!error || this.faults.has(kindOf(error))) return true;
      fault = { text, error };
      // A long input takes too long to shrink.
      if (text.length >= STRETCH) this.faults.set(kindOf(error), fault);
      return text.length >= STRETCH;
    });
    await fc.assert(property, { seed, numRuns }).catch((error) => {
      if (!fault) throw error;
      this.faults.set(kindOf(fault.error), fault);
    });
  }

  async #try(text: string, sizes: number[]) {
    const { slowMs = Infinity, onInput } = this.options;
    this.inputs++;
    onInput?.(text);
    const started = cpuMs();
    try {
      await this.target.check(text, (whole) => chunksOf(whole, sizes));
    } catch (error) {
      if (!isRefusal(error, this.target)) throw error;
      this.refused++;
    }
    assert.ok(!("polluted" in {}), "It changed Object.prototype.");
    const ms = Math.round(cpuMs() - started);
    assert.ok(text.length < STRETCH || ms < slowMs, `It took ${ms} ms.`);
  }
}

function isRefusal(error: Error, { refusal }: Target): boolean {
  if (error instanceof assert.AssertionError || CRASH.test(error.message)) return false;
  return refusal ? refusal.test(error.message) : error instanceof TroupeError && error.code !== "internal";
}

/** Faults count as one where they are thrown in the same place. */
function kindOf({ stack, message }: Error): string {
  return /^ +at .*file:(?!.*node_modules).*/m.exec(stack)?.[0] ?? message;
}

function chunksOf(whole, sizes: number[]) {
  const chunks = [];
  for (let at = 0; at < whole.length;) {
    chunks.push(whole.slice(at, at += sizes[chunks.length % sizes.length] * Math.ceil(whole.length / 2000)));
  }
  return chunks;
}

/** Unlike the clock, this does not count what else the machine does. */
export function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
