import { isDeepStrictEqual } from "node:util";
import type { StepContext } from "../contracts/action.ts";
import { InputRequired } from "../contracts/outcome.ts";
import { type Failure, failureOf, isStoreAway, StoreError, type TroupeError } from "../data/errors.ts";
import { INPUT } from "../data/marks.ts";
import type { WaitFields, WaitKind } from "../data/result.ts";
import { type ActionRecord, describeAction, isFromSession, isUnsettled } from "../journal/actions.ts";
import {
  type ActionName,
  type EntryData,
  isModelsCall,
  type Outcome,
  type Repeat,
} from "../journal/entries.ts";
import { idempotencyKeyOf } from "../journal/keys.ts";
import { type AnsweredWait, labelOf } from "../journal/projection.ts";
import { timeAfter } from "../util/duration.ts";
import type { Json, JsonObject } from "../util/json.ts";
import { sleep } from "../util/time.ts";
import { type Action, type ActionCompleted, levelOf, outcomeOf, type Work } from "./action.ts";
import { WaitRequired } from "./children.ts";
import { Deadline } from "./deadline.ts";
import type { StandIn } from "./harness.ts";
import { ANOTHER_RUN, type Meeting, OnceKey } from "./once.ts";
import { inherits, isSame, laterInSource, unsettledAttempt } from "./repeats.ts";
import type { Abort, Effect, WaitEntry } from "./request.ts";
import type { Scope } from "./scope.ts";
import { WAITS } from "./wait_kinds.ts";
import { answeredWaits, argumentsShown, doubtAbout, waitFor, type WaitInit } from "./waits.ts";

/** `isFinal` says that no retry can mend it. */
type Failed = EntryData<"action.failed"> & { readonly thrown: TroupeError; readonly isFinal?: boolean };
type Result<Value> = ActionCompleted<Value> | Failed | WaitEntry | EntryData<"handoff.started">;

/** What is known of an action before it runs. Without `work`, `refusal` says why it cannot. */
interface Findings {
  readonly work?: Work;
  readonly refusal?: unknown;
  /** The attempt that may have acted, and that it may repeat. */
  readonly earlier?: ActionRecord;
  readonly met?: Meeting;
}

const OTHER_INPUT =
  "An earlier attempt had other input, and may be other work. A yes runs this one, under a key of its own.";

const FIRST_BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 300_000;
/** A longer backoff is a timer, for which the run need hold no process. */
const LONGEST_SLEEP_MS = 4000;

/** An action as an effect. Its failure reaches the machine as an error, unless it is a tool's. */
export function actionEffect<Value, Ended extends EntryData = ActionCompleted<Value>>(
  scope: Scope,
  action: Action<Value>,
): Effect<Ended> {
  const executor = new Executor(scope, action);
  return {
    perform: (abort) => executor.perform(abort) as Promise<Ended | WaitEntry>,
    marks: action.marks?.bind(action),
    onStop: (reason) => executor.stop(reason),
    afterRecord: (entry) => executor.once?.afterRecord(entry),
    check: (wait, answer) => answer.approved && wait.kind !== "question" && action.check?.(wait, answer),
  };
}

/**
 * Performs an action. Its one rule: work that has not declared itself safe to repeat, and that began and did not
 * succeed, never runs again until a person says so. It is performed anew after each wait, under the same key.
 */
class Executor<Value> {
  once: OnceKey | undefined;
  readonly #scope: Scope;
  readonly #action: Action<Value>;
  /** What to record of the attempt under way, should it be stopped now. */
  #ifStopped: Outcome | undefined;

  constructor(scope: Scope, action: Action<Value>) {
    this.#scope = scope;
    this.#action = action;
  }

  async perform(abort: Abort): Promise<Result<Value>> {
    const [scope, action] = [this.#scope, this.#action];
    const answers = answeredWaits(scope).filter(({ answer }) =>
      !answer.approved || answer.by !== ANOTHER_RUN
    );
    const last = answers.at(-1);
    const consent = answers.findLast(({ wait }) => WAITS[wait.kind].endedBy === "approver");
    const { work, refusal, earlier, met } = await this.#examine(consent, abort);
    // A person's word counts only for an attempt that began before they were asked.
    const isSettled = earlier &&
      answers.some(({ wait, seq }) => wait.kind === "in_doubt" && seq > (earlier.openSince ?? earlier.seq));
    const repeat = this.#repeatOf(earlier, isSettled);

    // Its outcome is known without running it.
    if (met?.is === "done") {
      const isOwn = met.key !== undefined && [scope.key, earlier?.key].includes(met.key);
      return this.#completed(action.repeatOf!(met.result as Value), !isOwn, repeat);
    }
    if (last && !last.answer.approved) {
      const denial = new Error(denialOf(action, last));
      return this.#failed(denial, "not_done", last.wait.kind === "in_doubt" ? repeat : {});
    }
    if (last && last === consent && last.answer.value !== undefined) {
      const passive = !earlier || earlier.runId !== undefined || last.wait.kind === "approval";
      return this.#completed(await action.resultOf(last.answer.value), passive, repeat);
    }

    // It may have been done already.
    const doubt = isSettled ? undefined : earlier;
    if (doubt && !(work && this.#mayRepeat(doubt, work))) return this.#waitInDoubt(doubt, work);
    // What may have acted before the team changed must not be reported as not done.
    if (!work) return this.#failed(refusal, earlier ? "threw" : "not_done");

    // It may need a person's yes.
    try {
      const reasons = await this.#reasonsToAsk(work, consent, earlier);
      if (reasons) {
        if (doubt?.key === scope.key && !("earlier" in reasons)) return this.#waitInDoubt(doubt, work);
        const preview = await work.preview?.();
        return this.#wait({ kind: "approval", ...preview && { preview }, ...reasons }, work);
      }
      work.admit?.();
    } catch (cause) {
      return this.#failed(cause, "not_done");
    }
    return work.instead ?? await this.#tryUntilDone(work, earlier, repeat, abort);
  }

  /** What an approval is to say of why it is asked, unless none is needed. */
  async #reasonsToAsk(
    work: Work,
    consent: AnsweredWait | undefined,
    earlier: ActionRecord | undefined,
  ): Promise<WaitFields["approval"] | undefined> {
    const [scope, action] = [this.#scope, this.#action];
    const hasYes = consent &&
      (consent.answer.arguments || isDeepStrictEqual(consent.wait.arguments, argumentsShown(action, work)));
    // A yes that the run's own user could give does not stand in for an approver's.
    if (hasYes && consent.wait.of !== "user") return undefined;
    // A fork that has made an attempt of its own is past taking its source's result.
    const later = earlier && earlier.runId === undefined ? undefined : laterInSource(scope, action, work);
    const flow = work.flow?.();
    const reasons = { ...later && { earlier: later.value }, ...flow && { flow } };
    if ((later && !later.replaced) || (work.needsApproval && await work.needsApproval())) return reasons;
    if (hasYes || (!flow && !later)) return undefined;
    // They could have asked for it themselves.
    return flow?.untrusted.includes(INPUT) ? reasons : { ...reasons, of: "user" };
  }

  /** Checks the action against today's team, and looks for what it may repeat, in this run or under its `once` key. */
  async #examine(consent: AnsweredWait | undefined, abort: Abort): Promise<Findings> {
    const [scope, action] = [this.#scope, this.#action];
    let earlier = unsettledAttempt(scope, action);
    try {
      const shown = consent?.answer.arguments ? undefined : consent?.wait.arguments;
      const own = scope.run.journal.projection.actions.at(scope.key);
      let work = await action.prepare(abort, own && own.seq > (consent?.seq ?? 0) ? own.arguments : shown);
      earlier ??= unsettledAttempt(scope, action, work);
      // An equal call goes on with the values of the first, such as a reference that its schema drew.
      const differs = earlier && !isDeepStrictEqual(earlier.arguments, work.arguments);
      if (differs && !consent && this.#isSame(earlier!, work)) {
        work = await action.prepare(abort, earlier!.arguments);
      }
      this.once = work.once && new OnceKey(scope, action, work.once);
      const met = this.once && await this.once.meet(abort);
      if (met?.is === "doubt") earlier ??= { ...met.attempt, arguments: work.arguments };
      return { work, earlier, met };
    } catch (refusal) {
      if (abort.aborted || (refusal instanceof StoreError && refusal.code === "store_failed")) throw refusal;
      return { refusal, earlier };
    }
  }

  /** Whether work may follow an attempt that may have acted, with nobody asked. */
  #mayRepeat(doubt: ActionRecord, work: Work): boolean {
    const { run, key } = this.#scope;
    // A step's own `retries` is its author's word that a throw may be tried again.
    const isRetry = doubt.key === key && doubt.status === "threw" &&
      run.journal.projection.effects.get(key)!.failures > 0;
    return isRetry ||
      (doubt.safety !== "unsafe" && levelOf(work.safety) !== "unsafe" && this.#isSame(doubt, work));
  }

  #isSame(earlier: ActionRecord, work: Work): boolean {
    return earlier.key === this.#scope.key || isSame(earlier, this.#action, work);
  }

  /** Records that the action is given up, as the run has halted or its actor was stopped. */
  stop(error: Failure): void {
    const { run, key } = this.#scope;
    const { actions, effects } = run.journal.projection;
    const record = actions.at(key);
    const isInDoubt = (record && isUnsettled(record)) || effects.get(key)?.waiting?.wait.kind === "in_doubt";
    const outcome = this.#ifStopped ?? (isInDoubt ? "unknown" : undefined);
    if (run.silent || (!outcome && !(run.halted && this.#action.kind === "tool"))) return;
    const message = `${
      labelOf(this.#action)
    } was stopped, so its outcome is unknown. It may have taken effect.`;
    // A run that goes on has no error to say it in.
    if (outcome === "unknown" && !run.halted) run.team.warn(`In the run ${run.id}, ${message}`);
    const fingerprint = outcome && this.#fingerprint;
    const told = outcome === "unknown" ? { code: error.code, message } : failureOf(error);
    this.#scope.note({ type: "action.stopped", data: { ...this.#name, error: told, outcome, fingerprint } });
  }

  async #tryUntilDone(
    work: Work,
    earlier: ActionRecord | undefined,
    firstRepeat: Repeat,
    abort: Abort,
  ): Promise<Result<Value>> {
    const { run, key } = this.#scope;
    const { projection } = run.journal;
    const safety = levelOf(work.safety);
    // A fork has keys of its own, even for what its source had begun.
    const keepsKey = earlier && (earlier.runId === undefined || isFromSession(earlier)) &&
      this.#isSame(earlier, work) && inherits(this.#scope, earlier);
    const idempotencyKey = keepsKey
      ? projection.actions.idempotencyKeyOf(earlier)
      : this.#action.keyOf && idempotencyKeyOf(run.id, this.#action.keyOf);
    if (this.once && !await this.once.claim(idempotencyKey ?? idempotencyKeyOf(run.id, key))) {
      return await this.perform(abort);
    }

    for (
      let repeat = earlier && !keepsKey ? { ...firstRepeat, settled: true as const } : firstRepeat;;
      repeat = {}
    ) {
      await this.#recordStart(work, { ...repeat, idempotencyKey, once: this.once?.name }, abort);
      // Nothing may be awaited between this and the work, as a stop has recorded that it did not run.
      if (abort.aborted) throw abort.signal.reason;
      const ended = await this.#attempt(work, idempotencyKey, abort);
      // A model reads its call's failure, and may then ask again.
      if (ended.type !== "action.failed" || ended.isFinal || isModelsCall(this.#action)) return ended;

      const failures = projection.effects.get(key)?.failures ?? 0;
      const needsPerson = ended.data.outcome === "unknown" && safety === "unsafe";
      if (!needsPerson && failures >= (work.retries ?? 0)) return ended;
      await run.journal.append(this.#scope, { ...ended, data: { ...ended.data, goesOn: true } });
      if (needsPerson) return this.#waitInDoubt(projection.actions.at(key)!);

      const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures, LONGEST_BACKOFF_MS);
      const expiresAt = timeAfter(backoffMs);
      if (backoffMs <= LONGEST_SLEEP_MS && !run.harness) await sleep(backoffMs, abort.signal);
      abort.signal.throwIfAborted();
      if (backoffMs > LONGEST_SLEEP_MS || run.dispatcher.isDraining) {
        return waitFor(this.#scope, { kind: "timer", tool: labelOf(this.#action), expiresAt });
      }
    }
  }

  /** The start is stored before the work begins, unless that is read-only. For unsafe work it is synced to disk. */
  async #recordStart(
    work: Work,
    more: Repeat & { idempotencyKey?: string; once?: string },
    abort: Abort,
  ): Promise<void> {
    const { asked, unedited, element, kind } = this.#action;
    const safety = levelOf(work.safety);
    const data = {
      ...this.#name,
      safety,
      arguments: work.arguments,
      ...asked && !isDeepStrictEqual(asked, work.arguments) && { asked: { arguments: asked } },
      unedited,
      element,
      tools: work.tools,
      ...more,
    };
    if (abort.aborted) throw abort.signal.reason;
    if (safety === "readOnly") {
      return void (kind === "tool" && this.#scope.note({ type: "action.started", data }));
    }
    this.#ifStopped = "not_done";
    await this.#scope.run.journal.append(this.#scope, { type: "action.started", data }, {
      sync: safety === "unsafe",
    });
  }

  async #attempt(work: Work, keptKey: string | undefined, abort: Abort): Promise<Result<Value>> {
    const [scope, action] = [this.#scope, this.#action];
    const { readOnly = false } = work.safety;
    const deadline = new Deadline(action.kind === "tool" ? "tool" : "step", work.timeoutMs, abort);
    const context = contextOf(scope, deadline, keptKey);
    const startedAt = Date.now();
    const timed = (): { durationMs?: number } =>
      action.kind === "tool" ? { durationMs: Date.now() - startedAt } : {};
    let standIn: StandIn | undefined;
    let value: unknown;
    this.#ifStopped = readOnly ? undefined : "unknown";
    try {
      standIn = this.#standIn(work, context);
      value = standIn ? standIn.value : await deadline.race(() => work.run(context, deadline));
    } catch (cause) {
      // A child may be in the store though its start has failed, so the run stops and starts it again.
      if (abort.aborted || (work.isOwn && isStoreAway(cause))) throw cause;
      if (cause instanceof WaitRequired) return waitFor(scope, { ...cause.wait, callId: action.callId });
      if (cause instanceof InputRequired) {
        const { state: kept, ...words } = cause.question;
        return this.#wait({ kind: "question", ...words }, work, kept);
      }
      const couldAct = !readOnly && (deadline.hasBegun || deadline.passed);
      return this.#failed(cause, couldAct ? outcomeOf(cause) : "not_done", timed());
    }
    try {
      const result = standIn && !("value" in standIn) ? standIn.result : await action.resultOf(value);
      return this.#completed(
        (standIn ? { ...result!, ...standIn.result } : result) as Value,
        readOnly,
        timed(),
      );
    } catch (cause) {
      // It has acted, so what it returned must not make it run again unasked.
      return { ...this.#failed(cause, readOnly ? "not_done" : "unknown", timed()), isFinal: true };
    }
  }

  #standIn({ safety, tools, isOwn }: Work, context: StepContext): StandIn | undefined {
    const { run: { harness }, key } = this.#scope;
    const { kind, asked = {} } = this.#action;
    if (!harness || tools || isOwn || kind === "adapter") return undefined;
    const name = labelOf(this.#action);
    return harness.standIn({
      kind,
      key,
      name,
      arguments: asked,
      safety,
      idempotencyKey: context.idempotencyKey,
    });
  }

  get #name(): ActionName {
    const { kind, name, callId, throws } = this.#action;
    return callId === undefined ? { kind, name } : { kind, name, callId, ...throws && { throws } };
  }

  get #fingerprint(): string | undefined {
    return this.#action.isSelfContained ? undefined : this.#action.fingerprint?.();
  }

  #repeatOf(earlier: ActionRecord | undefined, settled: boolean | undefined): Repeat {
    return {
      ...earlier && earlier.key !== this.#scope.key && { repeats: earlier.key },
      ...settled && { settled },
    };
  }

  #completed(result: Value, passive: boolean, more: object): ActionCompleted<Value> {
    this.#ifStopped = undefined;
    return { type: "action.completed", data: { ...this.#name, result, ...passive && { passive }, ...more } };
  }

  #failed(cause: unknown, outcome: Outcome, more?: object): Failed {
    this.#ifStopped = undefined;
    const { error, result } = this.#action.failureOf(cause, outcome);
    // An attempt that a crash has left open has no fingerprint yet, and would pass for any later work.
    const own = this.#scope.run.journal.projection.actions.at(this.#scope.key);
    const staysOpen = outcome !== "not_done" || own?.before || own?.status === "unknown";
    const fingerprint = staysOpen ? this.#fingerprint : undefined;
    const data = { ...this.#name, error: failureOf(error), outcome, fingerprint, result, ...more };
    return { type: "action.failed", data, thrown: error };
  }

  #waitInDoubt(record: ActionRecord, work?: Work): WaitEntry {
    const [scope, action] = [this.#scope, this.#action];
    const about = doubtAbout(scope.run.journal.projection, record);
    const later = work && record.runId !== undefined && laterInSource(scope, action, work);
    const doubt = work && !this.#isSame(record, work)
      ? {
        ...about,
        arguments: argumentsShown(action, work),
        preview: `${OTHER_INPUT}\n${describeAction(record)}`,
      }
      : about;
    const wait = { ...doubt, callId: action.callId, ...later && { earlier: later.value } };
    return waitFor(scope, wait, this.#askedUnless(doubt.arguments));
  }

  #wait(
    fields: { kind: WaitKind } & WaitFields["approval" | "question"],
    work: Work,
    kept?: Json,
  ): WaitEntry {
    this.#ifStopped = undefined;
    const { callId, approvalTimeout } = this.#action;
    const common = { tool: labelOf(this.#action), arguments: argumentsShown(this.#action, work), callId };
    const wait = { ...fields, ...common, expiresAt: timeAfter(approvalTimeout) } as WaitInit;
    return waitFor(this.#scope, wait, wait.kind === "question" ? kept : this.#askedUnless(wait.arguments));
  }

  /** A wait keeps what was asked, so that a script which runs again can tell that it is the same call's. */
  #askedUnless(shown: JsonObject | undefined): JsonObject | undefined {
    return isDeepStrictEqual(this.#action.asked, shown) ? undefined : this.#action.asked;
  }
}

function contextOf(scope: Scope, deadline: Deadline, keptKey: string | undefined): StepContext {
  const { id: runId, subject } = scope.run;
  const question = answeredWaits(scope).findLast(({ wait }) => wait.kind === "question");
  return {
    get signal(): AbortSignal {
      return deadline.signal;
    },
    idempotencyKey: keptKey ?? idempotencyKeyOf(runId, scope.key),
    runId,
    ...subject,
    answer: question && { value: question.answer.value ?? null, state: question.kept },
  };
}

function denialOf(action: ActionName, { wait, answer: { reason, expired } }: AnsweredWait): string {
  const what = action.kind === "tool" ? "this call" : `"${labelOf(action)}"`;
  const said = wait.kind === "question"
    ? "The question was not answered."
    : wait.kind === "in_doubt"
    ? `A person said that ${what} did not happen, and did not run it again.`
    : wait.earlier !== undefined
    ? `A person denied ${what}, as it had been done before. It then gave: ${JSON.stringify(wait.earlier)}`
    : `${expired ? "This call was denied" : `A person denied ${what}`}, and it did not run.`;
  return reason ? `${said} Reason: ${reason}` : said;
}
