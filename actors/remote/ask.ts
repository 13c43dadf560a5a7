import { WorkflowExecutionError } from "../../core/data/errors.ts";
import type { Effect, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { timeAfter } from "../../core/util/duration.ts";
import type { Json } from "../../core/util/json.ts";
import { cancelTask, isGivenUp, remoteAgentOf } from "./link.ts";
import type { Outgoing, RemoteTask } from "./task.ts";

/** Puts a task's question to a person, and gives the message that answers it. */
export function askEffect(
  scope: Scope,
  { id: taskId, contextId, text, wait }: RemoteTask,
): Effect<Completed<Outgoing>> {
  const { name, approvalTimeout } = remoteAgentOf(scope);
  // The other server takes our word as that of whoever our headers name, so here too only an approver may decide.
  const isDecision = wait !== undefined && wait.kind !== "question";

  function open(): WaitEntry {
    const common = { tool: name, expiresAt: timeAfter(approvalTimeout) };
    if (isDecision) {
      return waitFor(scope, { ...common, kind: "approval", arguments: wait.arguments, preview: text });
    }
    const question = text || `"${name}" needs an answer.`;
    const of = wait?.of === "approver" ? "approver" : undefined;
    return waitFor(scope, { ...common, kind: "question", question, choices: wait?.choices, ...of && { of } });
  }

  function reply(value: Json, attachments: Outgoing["parts"] = []): Completed<Outgoing> {
    const part = typeof value === "string"
      ? { type: "text", text: value } as const
      : { type: "data", data: value } as const;
    return completed({ parts: [part, ...attachments], taskId, contextId, waitId: wait?.id });
  }

  return {
    perform(): Completed<Outgoing> | WaitEntry {
      const last = answeredWaits(scope).at(-1);
      if (!last) return open();
      const { approved, expired, reason, value = null, arguments: edited, detail } = last.answer;
      if (isDecision) return reply({ approved, ...reason && { reason }, ...edited && { arguments: edited } });
      if (approved) return reply(value, detail?.attachments);
      cancelTask(scope, taskId);
      const message = `"${name}" asked: ${text} It was not answered.${reason ? ` Reason: ${reason}` : ""}`;
      throw new WorkflowExecutionError(message, expired && { code: "wait_timeout" });
    },
    onStop: () => void (isGivenUp(scope) && cancelTask(scope, taskId)),
  };
}
