import { AgentExecutionError, type TroupeError } from "../../core/data/errors.ts";
import type { Abort, Effect, WaitEntry } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { answeredWaits, waitFor } from "../../core/engine/waits.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { timeAfter } from "../../core/util/duration.ts";
import type { Json } from "../../core/util/json.ts";
import { sleep } from "../../core/util/time.ts";
import { deltasOf } from "../agent/model/model_call.ts";
import { outputInvalid, readOutput } from "../agent/output.ts";
import { cancelTask, connect, isGivenUp, remoteAgentOf } from "./link.ts";
import type { RemoteTask } from "./task.ts";

const FIRST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 2000;
/** A server that is away for this long fails the run, which can be resumed. */
const PATIENCE_MS = 30_000;
/** How soon it notices that its worker wants to hand the run back. */
const DRAIN_CHECK_MS = 250;
/** A task that waits for someone else is looked at less and less often. */
const FIRST_HOLD_MS = 2000;
const LONGEST_HOLD_MS = 900_000;

/** A task that has an answer or a question. */
export type Followed = RemoteTask & { readonly output?: Json };

/** Follows a task until it ends or asks. It changes nothing, so after a crash it simply starts again. */
export function followEffect(
  scope: Scope,
  sent: RemoteTask,
  answered: string | undefined,
): Effect<Completed<Followed>> {
  const { name, outputSchema } = remoteAgentOf(scope);

  function later(ms: number): WaitEntry {
    return waitFor(scope, { kind: "timer", tool: name, expiresAt: timeAfter(ms) });
  }

  return {
    async perform(abort): Promise<Completed<Followed> | WaitEntry> {
      const task = await follow(scope, sent, answered, abort);
      if (task.state === "working") return later(1);
      if (task.state === "held") {
        return later(Math.min(FIRST_HOLD_MS * 2 ** answeredWaits(scope).length, LONGEST_HOLD_MS));
      }
      if (task.state === "failed") {
        throw new AgentExecutionError(`The agent "${name}" gave no answer. ${task.text}`, {
          code: "adapter_failed",
        });
      }
      const { data, ...kept } = task;
      if (task.state === "asking" && sent.refusal) {
        return completed({ ...kept, text: `${sent.refusal}\n\n${task.text}` });
      }
      if (task.state === "asking" || !outputSchema) return completed(kept);
      const { output, invalid } = await readOutput(outputSchema, JSON.stringify(data) ?? task.text);
      if (invalid !== undefined) throw outputInvalid(name, invalid);
      return completed({ ...kept, output });
    },
    onStop: () => void (isGivenUp(scope) && cancelTask(scope, sent.id)),
  };
}

/** Streams a task's text until it is no longer at work, or until the run is on its way to another worker. */
async function follow(
  scope: Scope,
  sent: RemoteTask,
  answered: string | undefined,
  abort: Abort,
): Promise<RemoteTask> {
  const words = deltasOf(scope, "text.delta", abort);
  const draining = new AbortController();
  const timer = setInterval(() => scope.run.dispatcher.isDraining && draining.abort(), DRAIN_CHECK_MS);
  let shown = "";
  try {
    for await (const task of changesOf(scope, sent, AbortSignal.any([abort.signal, draining.signal]))) {
      // A server may show the question for a moment after it has been answered.
      if (task.state === "asking" && task.statusId === answered) continue;
      answered = undefined;
      if ((task.state === "working" || task.state === "completed") && !shown.startsWith(task.text)) {
        words.write(task.text.startsWith(shown) ? task.text.slice(shown.length) : `\n\n${task.text}`);
        shown = task.text;
      }
      if (task.state !== "working") return task;
    }
    return { ...sent, state: "working" };
  } finally {
    clearInterval(timer);
    words.end();
  }
}

/** The task each time that it is heard of, over as many connections as it takes, until `signal` aborts. */
async function* changesOf(scope: Scope, sent: RemoteTask, signal: AbortSignal): AsyncGenerator<RemoteTask> {
  // What was recorded may be old by now, unless it was the task's end.
  if (sent.state === "completed" || sent.state === "failed") return yield sent;
  let connection;
  let heardAt = Date.now();
  for (let pauseMs = FIRST_PAUSE_MS; !signal.aborted; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    try {
      connection ??= await connect(scope, signal);
      yield* connection.watch(sent.id!, signal);
      heardAt = Date.now();
    } catch (error) {
      const isPassing = (error as TroupeError).code === "tool_unavailable" &&
        Date.now() - heardAt < PATIENCE_MS;
      if (!isPassing && !signal.aborted) throw error;
    }
    await sleep(pauseMs, signal);
  }
}
