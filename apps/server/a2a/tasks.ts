// A task is a run, as its caller may see it.
import { Task, TaskState } from "@a2a-js/sdk";
import { type RunInfo, type RunResult, type RunStatus, toWire, type Wait } from "../../../mod.ts";
import { answerIn } from "../../answer.ts";
import { answerableBy, authorize, viewOfRun } from "../access/rules.ts";
import { HttpError, needOf } from "../errors.ts";
import type { Visit } from "../route.ts";
import { digest } from "../run_ids.ts";
import { Id } from "../schemas/common.ts";

export const ANSWER_ID = "answer";

const STATES: Readonly<Record<RunStatus, TaskState>> = {
  pending: TaskState.TASK_STATE_WORKING,
  running: TaskState.TASK_STATE_WORKING,
  waiting: TaskState.TASK_STATE_INPUT_REQUIRED,
  completed: TaskState.TASK_STATE_COMPLETED,
  failed: TaskState.TASK_STATE_FAILED,
  cancelled: TaskState.TASK_STATE_CANCELED,
};

export async function findRun(visit: Visit, id: string): Promise<RunInfo> {
  if (!Id.safeParse(id).success) throw new HttpError(404, "not_found", "There is no task with such an id.");
  await authorize("run:reader", visit, { id });
  return await visit.host.troupe.runs.get(id);
}

/** A run that only lets time pass needs no input. */
export function stateOf({ status, waiting }: RunResult): TaskState {
  return STATES[status === "waiting" && waiting.every(({ kind }) => kind === "timer") ? "running" : status];
}

export function contextOf({ runId, sessionId }: RunResult): string {
  return sessionId ?? runId;
}

export async function taskOf(visit: Visit, run: RunInfo): Promise<Task> {
  const shown = viewOfRun(visit, run).run(run);
  const { runId: id, status, output, error, waiting, updatedAt: timestamp } = shown;
  const contextId = contextOf(run);
  const state = stateOf(run);
  const parts = state === TaskState.TASK_STATE_INPUT_REQUIRED
    ? askingParts(waiting, waiting.filter(await answerableBy(visit, run)))
    : status === "failed" && [{ text: error!.message, metadata: { code: error!.code } }];
  const messageId = digest([id, status, waiting.map((wait) => wait.id)]);
  const message = parts ? { messageId, role: "ROLE_AGENT", taskId: id, contextId, parts } : undefined;
  const answer = [{ text: answerIn(shown) }, ...output === null ? [] : [{ data: output }]];
  return Task.fromJSON({
    id,
    contextId,
    status: { state, message, timestamp },
    artifacts: status === "completed" ? [{ artifactId: ANSWER_ID, parts: answer }] : [],
  });
}

/** The words are about the wait that the next message would answer. The data lists each that the caller may. */
function askingParts(all: readonly Wait[], own: readonly Wait[]): object[] {
  const [next] = own;
  const text = next?.question ?? `This task waits ${(next ? [next] : all).map(needOf).join(", and ")}.`;
  return [{ text }, { data: { waits: toWire(own) } }];
}
