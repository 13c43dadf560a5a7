import type { Untyped } from "../../core/contracts/action.ts";
import type {
  AskOptions,
  ChildRun,
  InlineStepOptions,
  WaitForOptions,
  WorkflowContext,
} from "../../core/contracts/code.ts";
import { ConfigurationError, messageOf } from "../../core/data/errors.ts";
import type { State } from "../../core/data/state.ts";
import { isInside, keyPartOf } from "../../core/journal/keys.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { CodeDefinition } from "../../core/team/definition.ts";
import { digest } from "../../core/util/digest.ts";
import { parseDuration } from "../../core/util/duration.ts";
import type { Json } from "../../core/util/json.ts";
import { type KeysOf, requireKnownKeys } from "../../core/util/keys.ts";
import type { LinkedStep } from "../patterns/jobs.ts";
import { questionEffect } from "../steps/question.ts";
import { signalEffect } from "../steps/signal.ts";
import { delayEffect } from "../steps/timer.ts";
import { callTool, inlineStep, mapOver, runStep, startRun, valueOf } from "./calls.ts";
import type { Frame } from "./frame.ts";
import { resolveUse } from "./uses.ts";

/** What a function workflow and the elements of its maps have in common. */
export interface Shared {
  readonly workflow: CodeDefinition;
  readonly steps: readonly LinkedStep[];
  readonly state: State;
  random(): number;
}

const INLINE_KEYS: KeysOf<InlineStepOptions<unknown>> = {
  idempotent: true,
  readOnly: true,
  timeoutMs: true,
  retries: true,
  undo: true,
};
const ASK_KEYS: KeysOf<AskOptions<unknown>> = { schema: true, choices: true, timeout: true, of: true };
const WAIT_KEYS: KeysOf<WaitForOptions<unknown>> = { key: true, schema: true, timeout: true };

/** The `ctx` of a function. A mistake in how it is used stops the run, as no `catch` could mend that. */
export function contextOf(frame: Frame, shared: Shared): WorkflowContext {
  const { step: { run } } = frame;
  const ctx: Record<keyof WorkflowContext, (...args: Untyped[]) => unknown> = {
    run(use, input, options = {}): Promise<Json> {
      requireKnownKeys(options, { variables: true }, "ctx.run");
      const { tool, link } = resolveUse(shared.workflow, shared.steps, use, run.team);
      return link
        ? runStep(frame, shared, link, input, options.variables)
        : callTool(frame, shared, tool, input);
    },
    step(name, work, options): Promise<Json> {
      requireKnownKeys(options, INLINE_KEYS, "ctx.step");
      return inlineStep(frame, shared, name, work, options);
    },
    map(items, each, options = {}): Promise<unknown[]> {
      requireKnownKeys(options, { concurrency: true }, "ctx.map");
      const { concurrency = DEFAULTS.map.concurrency } = options;
      if (!Number.isInteger(concurrency) && concurrency !== Infinity || concurrency < 1) {
        throw new ConfigurationError(
          `ctx.map: concurrency must be a whole number from 1 up, not ${concurrency}.`,
        );
      }
      return mapOver(
        frame,
        shared.state,
        [...items],
        (item, inner) => each(item, contextOf(inner, shared)),
        concurrency,
      );
    },
    sleep(duration): Promise<void> {
      const ms = parseDuration(duration);
      return frame.ask("sleep", (scope) => delayEffect(scope, ms), true).then(() => {});
    },
    waitFor(name, options = {}): Promise<Json> {
      requireKnownKeys(options, WAIT_KEYS, "ctx.waitFor");
      const until = { ...options, key: "key" in options ? () => options.key : undefined };
      return frame.ask(
        `signal.${keyPartOf(name)}`,
        (scope) => signalEffect(scope, name, until),
        true,
      ).then(valueOf);
    },
    ask(question, options = {}): Promise<Json> {
      requireKnownKeys(options, ASK_KEYS, "ctx.ask");
      if (![undefined, "user", "approver"].includes(options.of)) {
        throw new ConfigurationError(
          `ctx.ask: "of" must be "user" or "approver", not ${JSON.stringify(options.of)}.`,
        );
      }
      return frame.ask("question", (scope) => questionEffect(scope, () => String(question), options), true)
        .then(valueOf);
    },
    start(use, input): Promise<ChildRun<Json>> {
      const { link } = resolveUse(shared.workflow, shared.steps, use, run.team);
      if (link) return startRun(frame, shared, link, input);
      throw new ConfigurationError("ctx.start takes an agent or a workflow. Call a tool with ctx.run.");
    },
    now: () => Date.parse(run.dispatcher.latest!.time),
    random: shared.random,
    patched: (id) => isPatched(frame, id),
  };
  for (const name of ["run", "step", "map", "sleep", "waitFor", "ask", "start"] as const) {
    const method = ctx[name];
    ctx[name] = (...args) => {
      try {
        return handled(method(...args) as Promise<unknown>);
      } catch (error) {
        const isMistake = error instanceof ConfigurationError;
        return handled(
          frame.call((end) =>
            end(isMistake ? error : new ConfigurationError(`ctx.${name}: ${messageOf(error)}`))
          ),
        );
      }
    };
  }
  return ctx as unknown as WorkflowContext;
}

/** A call may fail before the function awaits it, as while it awaits another. That must not end the process. */
function handled<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}

/** A replay that has more of the function ahead of it is of a run which passed here without the line. */
function isPatched({ step, patches }: Frame, id: string): boolean {
  const { journal: { entries, projection }, dispatcher } = step.run;
  if (patches.has(id)) return patches.get(id)!;
  const marker = step.at(`${step.key}:patched.${digest(String(id))}#0`);
  const hasPassed = dispatcher.isReplaying &&
    entries.slice(dispatcher.latest!.seq).some(({ key, type }) =>
      isInside(key, step.key) && !/^step\.(completed|failed)/.test(type)
    );
  const isNew = projection.patches.has(marker.key) || !hasPassed;
  if (isNew) marker.note({ type: "effect.patched", data: {} });
  patches.set(id, isNew);
  return isNew;
}
