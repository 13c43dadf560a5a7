import type { Command, Enclosures } from "../../core/contracts/command.ts";
import type { AuditAction, AuditEntry, RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict, StoreError } from "../../core/data/errors.ts";
import type { Answer, AnswerInit, Wait } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { hasExpired, isForAPerson } from "../../core/engine/wait_kinds.ts";
import { interruptedActions } from "../../core/engine/waits.ts";
import { nestsTooDeep, TOO_DEEP } from "../../core/team/arguments.ts";
import { isRecord, type JsonObject, toJson } from "../../core/util/json.ts";
import type { Submission } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { isOwned } from "../driver/status.ts";
import { auditEntry } from "./audit_entry.ts";
import { type Sender, submit, type Verb } from "./submit.ts";

/** Answers a wait. The command has the wait's id, which is what makes an answer count once. */
export async function answer(
  runner: Runner,
  runId: string,
  given: AnswerInit,
  sender: Sender,
  { alias, ...enclosures }: Enclosures & Pick<Verb, "alias"> = {},
): Promise<Submission> {
  let waitId = given.id;
  let audit: AuditEntry | undefined;
  return await submit(runner, await runner.find(runId), {
    alias,
    admits({ status }): true {
      if (status !== "completed" && status !== "cancelled") return true;
      throw conflict(`The run "${runId}" is ${status}, and waits for no answer.`);
    },
    async commandFor(execution, record): Promise<Command> {
      // Should the run move on meanwhile, an answer that named no wait must not land on its next.
      const wait = waitIn(record, execution, waitId);
      waitId = wait.id;
      const answer = checkAnswer(given, wait, execution);
      await execution.check(wait, answer);
      const action = actionOf(wait, answer);
      audit = action && auditEntry(action, answer.by, record, wait.tool);
      return { type: "answer", ...answer, ...enclosures, id: wait.id };
    },
    auditOf: () => audit,
    onRepeat({ id }): never {
      throw answeredBefore(runId, id);
    },
  }, sender);
}

/** A user's answer to an agent's question is only a turn of their chat, which the audit leaves out. */
function actionOf({ kind, of }: Wait, { approved, arguments: args }: Answer): AuditAction | undefined {
  if (kind === "in_doubt") return "settled";
  if (kind === "question" && of !== "approver") return undefined;
  if (!approved) return "denied";
  return kind === "question" ? "answered" : args ? "edited" : "approved";
}

function waitIn(record: RunRecord, { journal }: Execution, id: string | undefined): Wait {
  const { id: runId, status } = record;
  const { projection } = journal;
  const all = [...projection.waits.values(), ...isOwned(record) ? [] : interruptedActions(projection)]
    .map(({ wait }) => wait);
  const open = all.filter(isForAPerson);
  const ids = open.map((wait) => wait.id).join(", ");
  const wait = id === undefined ? open[0] ?? all[0] : all.find((each) => each.id === id);
  if (!wait && id !== undefined) {
    if (projection.endedWaits.has(id)) throw answeredBefore(runId, id);
    throw new StoreError(`The run "${runId}" has no wait "${id}".${ids && ` Its waits are: ${ids}.`}`, {
      code: "not_found",
    });
  }
  if (!wait) throw conflict(`The run "${runId}" is ${status}, and waits for no answer.`);
  if (!isForAPerson(wait)) {
    const what = wait.kind === "child"
      ? `for its child ${wait.childId}`
      : wait.kind === "timer"
      ? `until ${wait.expiresAt}`
      : `for the signal "${wait.signal}"`;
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
}

function answeredBefore(runId: string, waitId: string): StoreError {
  return conflict(
    `The wait "${waitId}" has been answered already. If the run "${runId}" stands still, resume it.`,
  );
}
