import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { ToolContext } from "../../core/contracts/tool.ts";
import { NotDoneError, ToolError } from "../../core/data/errors.ts";
import { settingsOf } from "../tools/settings.ts";
import { Budget, type Limits } from "./budget.ts";
import { Calls } from "./calls.ts";
import { Guest, type Listener, SCRIPT_FILE } from "./guest.ts";

/** All of a script's arguments are held in memory and recorded. */
const MOST_ARGUMENTS = 10_000_000;
const LONGEST_CODE = 1_000_000;

/** Runs a script to its end. Given the same outcomes, it makes the same calls in the same order. */
export async function runScript(code: string, context: ToolContext, host: PluginHost): Promise<string> {
  const { tools, signal, idempotencyKey } = context;
  if (!tools) {
    throw new NotDoneError("run_code can be called only by an agent, which gives it its other tools.");
  }
  if (code.length > LONGEST_CODE) throw new NotDoneError(`The code is over ${LONGEST_CODE} characters long.`);
  const limits = settingsOf(host, "run_code");
  const budget = new Budget(limits);
  const calls = new Calls(tools, limits.max_concurrency, signal);
  const script = new ScriptState(limits, budget, calls);
  const setup = { names: calls.names, now: tools.startedAt, seed: seedOf(idempotencyKey) };
  const guest = await Guest.create(setup, script, budget);

  signal.throwIfAborted();
  let stopped = await budget.spend(() => guest.start(code));
  while (!stopped && !script.failure && calls.anyOpen) {
    const outcome = await calls.next();
    if ("failure" in outcome && script.returned !== undefined) {
      script.onLog(`A call that was not awaited failed: ${outcome.failure}`);
    }
    stopped = await tools.busyWith(budget.spend(() => guest.settle(outcome)));
  }
  await calls.finishStarted();

  const failure = stopped ? `The script was stopped: ${stopped}.` : script.failure;
  if (!failure && script.returned !== undefined) return script.withLog(script.returned);
  const made = calls.started ? `\nCalls made before that, which are not undone: ${calls.started}.` : "";
  throw new ToolError(
    script.withLog((failure ?? "The script waits for a promise that nothing can settle.") + made),
  );
}

/** What a script has done so far. */
class ScriptState implements Listener {
  returned: string | undefined;
  failure: string | undefined;
  readonly #limits: Limits;
  readonly #budget: Budget;
  readonly #calls: Calls;
  #log = "";
  #argumentsLength = 0;

  constructor(limits: Limits, budget: Budget, calls: Calls) {
    this.#limits = limits;
    this.#budget = budget;
    this.#calls = calls;
  }

  onCall(name: string, argsJson: string): void {
    this.#argumentsLength += argsJson.length;
    if (this.#calls.asked >= this.#limits.max_calls) {
      this.#budget.stop(`it made over ${this.#limits.max_calls} calls (max_calls)`);
    } else if (this.#argumentsLength > MOST_ARGUMENTS) {
      this.#budget.stop(`its calls had over ${MOST_ARGUMENTS} characters of arguments`);
    } else {
      this.#calls.add(name, JSON.parse(argsJson));
    }
  }

  onLog(line: string): void {
    if (this.#log.length <= this.#limits.max_bytes) this.#log += `\n${line}`;
  }

  onReturn(text: string): void {
    this.returned = this.#cut(text);
  }

  onThrow(text: string, stack: string): void {
    const line = RegExp(`${SCRIPT_FILE}:(\\d+)`).exec(stack)?.[1];
    this.failure ??= `The script failed${line ? ` on line ${line}` : ""}: ${this.#cut(text)}`;
  }

  withLog(text: string): string {
    return this.#log ? `${text}\n\n[Logged:]${this.#cut(this.#log)}` : text;
  }

  #cut(text: string): string {
    const most = this.#limits.max_bytes;
    if (Buffer.byteLength(text) <= most) return text;
    const { read } = new TextEncoder().encodeInto(text, new Uint8Array(most));
    return `${text.slice(0, read)}\n[Cut at ${most} bytes.]`;
  }
}

function seedOf(key: string): number[] {
  const hash = createHash("sha256").update(key).digest();
  return [0, 4, 8, 12].map((offset) => hash.readInt32BE(offset));
}
