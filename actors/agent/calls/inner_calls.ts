import { isDeepStrictEqual } from "node:util";
import type { ToolContext } from "../../../core/contracts/tool.ts";
import { ReplayDivergenceError, TroupeError } from "../../../core/data/errors.ts";
import type { ToolCall } from "../../../core/data/message.ts";
import { asRecorded } from "../../../core/engine/parsed_values.ts";
import type { Abort, Effect } from "../../../core/engine/request.ts";
import type { Scope } from "../../../core/engine/scope.ts";
import type { CallChanges, Recorded } from "../../../core/journal/entries.ts";
import { valueIn } from "../../../core/journal/later.ts";
import { unpackVariables } from "../../../core/journal/variable_changes.ts";
import type { Secrets } from "../../../core/team/secrets.ts";
import type { Json, JsonObject } from "../../../core/util/json.ts";
import { isToolOutcome, type ToolOutcome } from "../model/held_messages.ts";
import { afterInnerCall } from "./flow.ts";
import type { Call } from "./types.ts";

/**
 * The calls of a tool that calls the agent's other tools, as a script does. That tool starts over after a wait or a
 * crash, so its calls are keyed by their order, and one that ended before gets its recorded result.
 */
export class InnerCalls {
  /** What it may call. They stay those of its first start, or a change to the team would change the order. */
  readonly names: readonly string[];
  /** The arguments that people put in place of its own. */
  readonly edits: NonNullable<CallChanges["edits"]>[number][] = [];
  /** Set where it asks for another call than it did before. */
  divergence: ReplayDivergenceError | undefined;
  readonly #outer: Call;
  readonly #effectOf: (call: Call) => Effect;

  constructor(outer: Call, effectOf: (call: Call) => Effect) {
    const { prepared: { bindings }, scope: { run, key } } = this.#outer = outer;
    this.#effectOf = effectOf;
    this.names = run.journal.projection.actions.at(key)?.tools ??
      [...bindings.values()].filter(({ direct }) => direct).map(({ spec }) => spec.name);
  }

  /** Runs the tool, with the others in its context. */
  during(start: () => Promise<unknown>, context: ToolContext, abort: Abort): Promise<unknown> {
    const { prepared, scope: outer, state, call: { id } } = this.#outer;
    const { dispatcher } = outer.run;
    const recorded = entriesUnder(outer);
    const specs = this.names.map((name) =>
      prepared.bindings.get(name)?.spec ?? { name, description: "", parameters: {} }
    );
    const diverged = Promise.withResolvers<never>();
    let count = 0;
    let marked = state;

    const call = async (name: string, args: JsonObject): Promise<Json> => {
      const scope = outer.at(`${outer.key}:call#${count}`);
      const asked = { id: `${id}.${count++}`, name, arguments: args };
      const before = recorded.get(scope.key) ?? [];
      if (this.divergence || !isSameCall(before[0], asked, outer.run.secrets)) {
        diverged.reject(this.divergence ??= divergenceAt(scope.key, name));
        return await new Promise(() => {});
      }
      const refusal = this.#refusalOf(asked);
      const effect = this.#effectOf({ prepared, state: marked, scope, call: asked, refusal, inner: true });
      const outcome = before.findLast(isToolOutcome) ?? await this.#ask(scope, effect, abort);
      // The tool goes on from this outcome, though another of its calls may wait.
      dispatcher.settle(() => {});
      marked = afterInnerCall(outer, marked, scope.marksOf(effect));
      const { result = {} } = outcome.data;
      for (const edit of result.edits ?? []) this.edits.push({ ...edit, tool: name });
      for (const [variable, value] of Object.entries(unpackVariables(state, result) ?? {})) {
        context.setVariable(variable, value);
      }
      if (outcome.type === "action.failed") throw new Error(outcome.data.error.message);
      return valueIn(outcome.data.result);
    };

    const busyWith = dispatcher.busyWith.bind(dispatcher);
    Object.assign(context, { tools: { specs, startedAt: Date.parse(state.updatedAt), call, busyWith } });
    return Promise.race([diverged.promise, start()]);
  }

  #refusalOf({ name, arguments: args }: ToolCall): string | undefined {
    if (!this.names.includes(name)) return `There is no tool "${name}" that can be called from here.`;
    const holdsSecret = this.#outer.scope.run.secrets.redactJson(args) !== args;
    return holdsSecret ? "The arguments held a credential, so this call did not run." : undefined;
  }

  #ask(scope: Scope, effect: Effect, abort: Abort): Promise<Recorded<ToolOutcome>> {
    const { run, key } = this.#outer.scope;
    return new Promise((resolve, reject) => {
      const request = scope.ask({ ...effect, outer: key }, (outcome) => {
        if (outcome instanceof TroupeError) reject(outcome);
        else resolve(outcome as Recorded<ToolOutcome>);
      });
      abort.onAbort(() => run.dispatcher.withdraw(request));
    });
  }
}

/** The entries of the calls that were made inside an effect, by key. */
export function entriesUnder({ run, key }: Scope): Map<string, Recorded[]> {
  const entries = (run.journal.entries as Recorded[]).filter((entry) =>
    entry.key.startsWith(`${key}:`) && entry.type !== "action.stopped"
  );
  return Map.groupBy(entries, (entry) => entry.key);
}

/** Whether a call is the one that an entry began with. An answer or a result must never land on another. */
function isSameCall(
  first: Recorded | undefined,
  { name, arguments: args }: ToolCall,
  secrets: Secrets,
): boolean {
  const is = (tool: string, asked: unknown): boolean =>
    tool === name && isDeepStrictEqual(asked, asRecorded(args, secrets));
  if (first?.type === "action.started") {
    return is(first.data.name, (first.data.asked ?? first.data).arguments);
  }
  if (first?.type === "wait.opened") {
    return is(first.data.tool, first.data.detail?.value ?? first.data.arguments);
  }
  return first?.type !== "action.failed" || first.data.name === name;
}

function divergenceAt(key: string, name: string): ReplayDivergenceError {
  return new ReplayDivergenceError(
    `The call ${key} is now to ${name}, and is not the one that was made there before. ` +
      "Restore the config, or fork the run from an earlier step.",
  );
}
