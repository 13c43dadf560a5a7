import { messageOf } from "../../core/data/errors.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import type { Connection } from "./connection.ts";

/** How long a cancel holds up the end of a run. */
export const CANCEL_TIMEOUT_MS = 5000;

export function remoteAgentOf({ step }: Scope): AgentDefinition {
  return step.visit!.definition as AgentDefinition;
}

export async function connect(scope: Scope, signal: AbortSignal): Promise<Connection> {
  const { name, a2a } = remoteAgentOf(scope);
  const { Connection } = await import("./connection.ts");
  return await Connection.open(name, a2a!, signal);
}

/** Whether an effect is stopped for good. A run that fails or moves to another worker may yet follow its task on. */
export function isGivenUp({ run }: Scope): boolean {
  return !run.silent && !run.dispatcher.isReplaying && run.halted?.status !== "failed";
}

/** Cancels a task. The run is not given up before that is done, and goes on ending where it cannot be. */
export function cancelTask(scope: Scope, taskId: string | undefined | Promise<string | undefined>): void {
  const { id: runId, team, dispatcher: { followUps } } = scope.run;

  async function cancel(): Promise<void> {
    const id = await taskId;
    const signal = AbortSignal.timeout(CANCEL_TIMEOUT_MS);
    if (id !== undefined) await (await connect(scope, signal)).cancel(id, signal);
  }

  const done: Promise<unknown> = cancel().catch((error) => {
    const { name } = remoteAgentOf(scope);
    team.warn(`In the run ${runId}, "${name}" was not told to stop, and may go on. ${messageOf(error)}`);
  }).then(() => followUps.delete(done));
  followUps.add(done);
}
