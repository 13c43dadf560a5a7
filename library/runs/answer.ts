import type { NewRun } from "../../core/contracts/store.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import type { Letter, RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict, StoreError } from "../../core/data/errors.ts";
import type { Answer, AnswerInit, Wait } from "../../core/data/result.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { isForAPerson } from "../../core/engine/inbox.ts";
import { callsInDoubt } from "../../core/engine/waits.ts";
import { nestsTooDeep, TOO_DEEP } from "../../core/team/arguments.ts";
import { isRecord, type JsonObject, toJson } from "../../core/util/json.ts";
import type { ExecuteOptions } from "./executions.ts";
import type { Client, Ending } from "./handle.ts";
import { deliver, deliverInBackground, type Delivery } from "./deliver.ts";
import type { Runner } from "./runner.ts";
import { hasExpired, isOwned } from "./status.ts";

/** Answers a wait and carries the run on, or follows the process that does. */
export function answer(
  runner: Runner,
  runId: string,
  given: AnswerInit,
  options: ExecuteOptions,
  client: Client,
): Promise<Ending> {
  return deliver(runner, runId, deliveryOf(runId, given), options, client);
}

/** Answers a wait, and leaves the run to the workers. */
export function answerInBackground(runner: Runner, runId: string, given: AnswerInit): Promise<void> {
  return deliverInBackground(runner, runId, deliveryOf(runId, given));
}

/** The question that a session's run waits on, which the user's next message answers. */
export async function questionIn(
  { store }: Runner,
  { sessionId, userId, labels }: Pick<NewRun, "sessionId" | "userId" | "labels">,
): Promise<{ runId: string; wait: Wait } | undefined> {
  const { lastRunId } = await store.session({ id: sessionId!, userId, tenant: tenantOf({ labels }) }) ?? {};
  const record = lastRunId === undefined ? undefined : await store.get(lastRunId);
  const question = record?.status === "waiting"
    ? record.result?.waiting.find(({ kind }) => kind === "question")
    : undefined;
  return question && { runId: lastRunId!, wait: question };
}

/** The store takes one letter for each wait, which is what makes an answer count once. */
function deliveryOf(runId: string, given: AnswerInit): Delivery {
  return {
    admits({ status }): void {
      if (status === "completed" || status === "cancelled") {
        throw conflict(`The run "${runId}" is ${status}, and waits for no answer.`);
      }
    },
    async write(record, execution): Promise<{ letter: Letter; awaited: true }> {
      const wait = waitIn(record, execution, given.id);
      const answer = checkAnswer(given, wait, execution);
      await execution.check(wait, answer);
      return { letter: { type: "answer", ...answer, id: wait.id }, awaited: true };
    },
    onTaken(id): never {
      throw answeredBefore(runId, id);
    },
  };
}

function waitIn(record: RunRecord, { journal }: Execution, id: string | undefined): Wait {
  const { id: runId, status } = record;
  const all = [
    ...journal.summary.openWaits(),
    ...isOwned(record) ? [] : callsInDoubt(runId, journal.summary),
  ];
  const open = all.filter(isForAPerson);
  const ids = open.map((wait) => wait.id).join(", ");
  const wait = id === undefined ? open[0] ?? all[0] : all.find((each) => each.id === id);
  if (!wait && id !== undefined) {
    const resolves = ({ type, data }: Recorded): boolean => type === "approval.resolved" && data.id === id;
    if ((journal.entries as Recorded[]).some(resolves)) throw answeredBefore(runId, id);
    throw new StoreError(`The run "${runId}" has no wait "${id}".${ids && ` Its waits are: ${ids}.`}`, {
      code: "not_found",
    });
  }
  if (!wait) throw conflict(`The run "${runId}" is ${status}, and waits for no answer.`);
  if (!isForAPerson(wait)) {
    const what = wait.signal === undefined ? `until ${wait.expiresAt}` : `for the signal "${wait.signal}"`;
    throw conflict(`The run "${runId}" waits ${what}, and that takes no answer.`);
  }
  if (id === undefined && open.length > 1) {
    throw new ConfigurationError(`The run "${runId}" has ${open.length} waits. Name one of: ${ids}.`);
  }
  if (hasExpired(wait)) {
    throw conflict(
      `The wait "${wait.id}" expired at ${wait.expiresAt}. If the run "${runId}" stands still, resume it.`,
    );
  }
  return wait;
}

function checkAnswer(given: AnswerInit, { kind }: Wait, { secrets }: Execution): Answer {
  const { value, arguments: args, reason, by } = given;
  const { approved = value !== undefined || args !== undefined || undefined } = given;
  const mistake = typeof approved !== "boolean"
    ? `An answer's "approved" must be true or false, not ${JSON.stringify(approved)}.`
    : mistakeIn({ approved, value, arguments: args }, kind);
  if (mistake) throw new ConfigurationError(mistake);
  if (secrets.redactJson(args) !== args) {
    throw new ConfigurationError("The arguments hold a credential, which cannot be recorded.");
  }
  return secrets.redactJson({
    approved: approved!,
    ...(reason && { reason: String(reason) }),
    ...(by && { by: String(by) }),
    ...(args && { arguments: toJson(args, "the arguments") as JsonObject }),
    ...(value !== undefined && { value: toJson(value, "the value") }),
  });
}

function mistakeIn({ approved, value, arguments: args }: Answer, kind: Wait["kind"]): string | undefined {
  if (!approved && (value !== undefined || args !== undefined)) {
    return "A denial takes no value and no arguments.";
  }
  if (args !== undefined && kind !== "approval") {
    return `Only an approval takes arguments, and this wait is of the kind ${kind}.`;
  }
  if (args !== undefined && !isRecord(args)) return "The arguments must be a JSON object.";
  if (nestsTooDeep([value, args])) return `The answer cannot be kept. ${TOO_DEEP}`;
  if (value !== undefined && kind === "approval") {
    return "An approval takes no value. To change the call, give its arguments.";
  }
  if (value === undefined && approved && kind === "question") {
    return "A question needs a value as its answer.";
  }
}

function answeredBefore(runId: string, waitId: string): StoreError {
  return conflict(
    `The wait "${waitId}" has been answered already. If the run "${runId}" stands still, resume it.`,
  );
}
