import { blame } from "../../core/data/errors.ts";
import { type ActionCompleted, fingerprintOf } from "../../core/engine/action.ts";
import { actionEffect } from "../../core/engine/executor.ts";
import type { Effect } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { toText } from "../../core/team/template.ts";
import type { Json } from "../../core/util/json.ts";
import { CANCEL_TIMEOUT_MS, cancelTask, connect, isGivenUp, remoteAgentOf } from "./link.ts";
import type { Outgoing, RemoteTask } from "./task.ts";

/**
 * Sends a message, and records its task. A2A does not promise that a repeated message counts once, so this is unsafe
 * to repeat. It asks the server to answer at once, which keeps the time short in which a crash leaves a doubt.
 */
export function sendEffect(scope: Scope, outgoing: Outgoing): Effect<ActionCompleted<RemoteTask>> {
  const { name } = remoteAgentOf(scope);
  const givingUp = new AbortController();
  let sending: Promise<RemoteTask> | undefined;
  let sent: RemoteTask | undefined;

  const action = actionEffect<RemoteTask>(scope, {
    kind: "adapter",
    name,
    fingerprint: () => fingerprintOf(name, outgoing.parts),
    prepare: () => ({
      safety: {},
      async run({ idempotencyKey, signal }, attempt): Promise<RemoteTask> {
        attempt.hasBegun = false;
        const connection = await connect(scope, signal);
        signal.throwIfAborted();
        attempt.hasBegun = true;
        return sent = await (sending = connection.send(outgoing, idempotencyKey, givingUp.signal));
      },
    }),
    // Any other value is a person's word on what the agent answered.
    resultOf: (value) => sent && value === sent ? sent : { state: "completed", text: toText(value as Json) },
    failureOf: (cause) => ({ error: blame(`The agent "${name}"`, cause) }),
  });

  return {
    ...action,
    hash: () => `messages=${fingerprintOf(name, outgoing.parts)}`,
    onStop(reason): void {
      action.onStop!(reason);
      if (!isGivenUp(scope)) return givingUp.abort();
      if (!sending) return cancelTask(scope, outgoing.taskId);
      // Only the reply says which task to cancel, so it is given a moment to come.
      const timer = setTimeout(() => givingUp.abort(), CANCEL_TIMEOUT_MS);
      cancelTask(scope, sending.then(({ id }) => id).finally(() => clearTimeout(timer)));
    },
  };
}
