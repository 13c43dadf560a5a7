// This build has its WebAssembly inside it, so a bundle has it too. It needs nothing of a browser.
import release from "@jitl/quickjs-singlefile-browser-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import type { Json } from "../../core/util/json.ts";
import type { Budget } from "./budget.ts";
import { PRELUDE } from "./prelude.ts";

/** How a call ended. */
export type Outcome = { readonly value: Json } | { readonly failure: string };

/** All that a script can know of the world, besides the outcomes of its calls. */
export interface Setup {
  readonly names: readonly string[];
  readonly now: number;
  readonly seed: readonly number[];
}

/** All that a script can do to the world. */
export interface Listener {
  onCall(name: string, argsJson: string): void;
  onLog(line: string): void;
  onReturn(text: string): void;
  onThrow(text: string, stack: string): void;
}

/** The name that stacks give the script. */
export const SCRIPT_FILE = "script.js";
const STACK_BYTES = 200_000;
const JOBS_A_CHECK = 100;

/** A script in a QuickJS of its own. Nothing needs disposing of: the whole instance is garbage once it is dropped. */
export class Guest {
  readonly #vm: QuickJSContext;
  readonly #listener: Listener;
  readonly #budget: Budget;
  readonly #exports: QuickJSHandle;

  private constructor(vm: QuickJSContext, setup: Setup, listener: Listener, budget: Budget) {
    this.#vm = vm;
    this.#listener = listener;
    this.#budget = budget;
    // As JSON, because a plain string would be cut at its first NUL.
    const callbacks = (["onCall", "onLog", "onReturn", "onThrow"] as const).map((name) =>
      vm.newFunction(name, (texts) => {
        const [first, second] = JSON.parse(vm.getString(texts));
        listener[name](String(first), String(second));
        if (budget.isSpent) this.#halt();
      })
    );
    const prelude = vm.evalCode(PRELUDE, "prelude.js").unwrap();
    this.#exports = vm.callFunction(prelude, vm.undefined, vm.newString(JSON.stringify(setup)), ...callbacks)
      .unwrap();
  }

  static async create(setup: Setup, listener: Listener, budget: Budget): Promise<Guest> {
    // The package's types describe its CommonJS build, where the variant is one level down.
    const variant = newVariant(release as unknown as QuickJSSyncVariant, { wasmMemory: budget.memory });
    const vm = (await newQuickJSWASMModuleFromVariant(variant)).newContext();
    vm.runtime.setMaxStackSize(STACK_BYTES);
    const guest = new Guest(vm, setup, listener, budget);
    vm.runtime.setInterruptHandler(() => {
      if (budget.shouldStop()) guest.#halt();
      return budget.isSpent;
    });
    return guest;
  }

  /** Runs the script until it ends or waits for a call. */
  start(code: string): void {
    const script = this.#vm.evalCode(`(async () => {${code}\n})`, SCRIPT_FILE, { type: "global" });
    if (script.error) return this.#report(script.error);
    this.#call("start", script.value);
  }

  /** Ends the oldest open call, and runs the script until it ends or waits again. */
  settle(outcome: Outcome): void {
    this.#call("settle", this.#vm.newString(JSON.stringify(outcome)));
  }

  #call(name: string, argument: QuickJSHandle): void {
    const { runtime } = this.#vm;
    let { error } = this.#vm.callMethod(this.#exports, name, [argument]);
    argument.dispose();
    while (!error && !this.#budget.isSpent && runtime.hasPendingJob()) {
      error = runtime.executePendingJobs(JOBS_A_CHECK).error;
    }
    if (error) this.#report(error);
  }

  /** An interrupt only rejects the promise that it falls in, and a loop can make another. Having no stack ends most such loops. */
  #halt(): void {
    this.#vm.runtime.setMaxStackSize(1);
  }

  #report(error: QuickJSHandle): void {
    const { name, message, stack } = Object(this.#vm.dump(error));
    this.#listener.onThrow(`${name}: ${message}`, String(stack));
  }
}
