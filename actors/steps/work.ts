import { OutcomeUnknownError } from "../../core/contracts/outcome.ts";
import type { Safety } from "../../core/contracts/tool.ts";
import {
  blame,
  ConfigurationError,
  failureOf,
  messageOf,
  WorkflowExecutionError,
} from "../../core/data/errors.ts";
import { Deadline } from "../../core/engine/deadline.ts";
import { type Completed, completed, type EntryData } from "../../core/engine/entries.ts";
import {
  type EarlierAttempt,
  earlierAttempt,
  isUnsafe,
  leavesOutcomeUnknown,
  recordStart,
} from "../../core/engine/outcome.ts";
import type { Effect, Live, WaitEntry } from "../../core/engine/request.ts";
import { idempotencyKeyOf, type Scope } from "../../core/engine/scope.ts";
import type { StandIn, Trial } from "../../core/engine/trial.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import type { StepContext } from "../../core/team/definition.ts";
import { timeAfter } from "../../core/util/duration.ts";
import { sleep } from "../../core/util/time.ts";
import { forbiddenBy } from "../analysis/reach.ts";

/** Code of the user's that a workflow runs: a step, an `effect` or an undo. */
export interface Work<Outcome extends EntryData> {
  readonly name: string;
  /** Missing for a bare function, which says nothing about itself, and runs again if it is interrupted. */
  readonly safety?: Safety;
  readonly timeoutMs?: number;
  readonly retries?: number;
  /** What its idempotency key comes from. Default: its own key. */
  readonly keyOf?: string;
  fingerprint(): string;
  run(context: StepContext): unknown;
  /** What to record, given what `run` returned, or what a person says that it did. */
  outcomeOf(value: unknown, doubt?: string): Outcome | Promise<Outcome>;
}

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 300_000;
/** A longer backoff is a timer, for which the run need hold no process. */
const LONGEST_SLEEP_MS = 4000;

export function workEffect<Outcome extends EntryData>(scope: Scope, given: Work<Outcome>): Effect<Outcome> {
  const work = scope.run.trial ? onTrial(given, scope.key, scope.run.trial) : given;
  const { safety } = work;
  if (!safety) return { perform: async (live) => work.outcomeOf(await run(scope, work, scope.key, live)) };
  return {
    perform: (live) => performDeclared(scope, work, safety, live),
    fingerprint: work.fingerprint,
    async check(_wait, { value }): Promise<void> {
      try {
        if (value !== undefined) await work.outcomeOf(value);
      } catch (cause) {
        throw new ConfigurationError(
          `The value cannot be the result of "${work.name}". ${messageOf(cause)}`,
          { cause },
        );
      }
    },
  };
}

function onTrial<Outcome extends EntryData>(work: Work<Outcome>, key: string, trial: Trial): Work<Outcome> {
  const { name, safety = {} } = work;
  let standIn: StandIn | undefined;
  return {
    ...work,
    run(context): unknown {
      const { idempotencyKey } = context;
      standIn = trial.standIn({ kind: "step", key, name, arguments: {}, safety, idempotencyKey });
      return standIn ? standIn.value : work.run(context);
    },
    outcomeOf: (value, doubt) => standIn?.outcome as Outcome ?? work.outcomeOf(value, doubt),
  };
}

/** The outcome of work that ran, which names it unless it is read-only. */
export function didWork<Result>(
  name: string,
  safety: Safety | undefined,
  result: Result,
  doubt?: string,
): Completed<Result> {
  if (safety?.readOnly) return completed(result);
  return { type: "effect.completed", data: { result, act: name, ...doubt && { doubt } } };
}

async function performDeclared<Outcome extends EntryData>(
  scope: Scope,
  work: Work<Outcome>,
  safety: Safety,
  live: Live,
): Promise<Outcome | WaitEntry> {
  const { name, retries = 0 } = work;
  const { journal } = scope.run;
  const earlier = earlierAttempt(scope, safety, work.fingerprint, work.keyOf);
  const idempotencyKey = keyOf(scope, work, earlier.key);
  if (earlier.doubt) {
    return waitFor(scope, { kind: "in_doubt", tool: name, ...earlier.doubt });
  }
  const last = answeredWaits(scope).at(-1);
  if (last?.wait.kind === "in_doubt") {
    const { approved, value, reason } = last.answer;
    if (value !== undefined) return await work.outcomeOf(value, work.fingerprint());
    const why = reason ? ` Reason: ${reason}` : "";
    if (!approved) throw new WorkflowExecutionError(`A person said that "${name}" did not happen.${why}`);
  }

  for (;;) {
    if (!safety.readOnly) {
      await recordStart(
        scope,
        safety,
        earlier,
        live,
        (declared) => ({ type: "effect.started", data: { name, ...declared } }),
      );
    }
    const startedAt = new Date().toISOString();
    let value: unknown;
    try {
      value = await run(scope, work, earlier.key, live);
    } catch (cause) {
      if (live.aborted) throw cause;
      const error = blame(`The step "${scope.path.join(" > ")}"`, cause);
      const inDoubt = !safety.readOnly && leavesOutcomeUnknown(cause);
      if (inDoubt && isUnsafe(safety)) {
        return waitFor(scope, {
          kind: "in_doubt",
          tool: name,
          startedAt,
          idempotencyKey,
          preview: error.message,
        });
      }
      const tried = journal.summary.effects.get(scope.key)?.retries ?? 0;
      if (tried >= retries) {
        throw inDoubt ? unknown(error) : new WorkflowExecutionError(error.message, { cause });
      }
      await journal.append(scope, {
        type: "effect.retrying",
        data: { error: failureOf(error), ...inDoubt && { inDoubt } },
      });
      const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** tried, LONGEST_BACKOFF_MS);
      if (backoffMs > LONGEST_SLEEP_MS) {
        return waitFor(scope, { kind: "timer", tool: name, expiresAt: timeAfter(backoffMs) });
      }
      if (!scope.run.trial) await sleep(backoffMs, live.signal);
      live.signal.throwIfAborted();
      continue;
    }
    return await keep(work, value, earlier);
  }
}

/** Work that has acted must not run again unasked because of what it returned. */
async function keep<Outcome extends EntryData>(
  work: Work<Outcome>,
  value: unknown,
  earlier: EarlierAttempt,
): Promise<Outcome> {
  try {
    return await work.outcomeOf(value, earlier.fingerprint);
  } catch (cause) {
    throw work.safety?.readOnly ? cause : unknown(blame(`Keeping the result of "${work.name}"`, cause));
  }
}

function unknown(cause: Error & { code: string }): OutcomeUnknownError {
  return new OutcomeUnknownError(cause.message, {
    code: cause.code === "state_invalid" ? cause.code : "step_failed",
    cause,
  });
}

function keyOf(scope: Scope, work: Work<EntryData>, key: string): string {
  return idempotencyKeyOf(scope.run.id, work.keyOf ?? key);
}

function run(scope: Scope, work: Work<EntryData>, key: string, live: Live): unknown {
  const { id: runId, subject, owner } = scope.run;
  const forbidden = forbiddenBy(scope);
  if (forbidden) throw new WorkflowExecutionError(forbidden);
  const deadline = work.timeoutMs === undefined ? undefined : new Deadline("step", work.timeoutMs, live);
  const context: StepContext = {
    get signal(): AbortSignal {
      return (deadline ?? live).signal;
    },
    get idempotencyKey(): string {
      return keyOf(scope, work, key);
    },
    runId,
    ...subject,
  };
  owner.expectBlocking();
  return deadline ? deadline.race((async () => await work.run(context))()) : work.run(context);
}
