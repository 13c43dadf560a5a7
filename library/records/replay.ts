import { errorFrom, ReplayDivergenceError } from "../../core/data/errors.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Execution } from "../../core/engine/execution.ts";
import { divergence, skipDelay } from "../../core/engine/replay.ts";
import { toEvent } from "../../core/journal/event_view.ts";
import type { Run } from "../api/run.ts";
import type { StoredRun } from "../driver/create_run.ts";
import type { ExecuteOptions } from "../driver/executions.ts";
import type { Client, Ending } from "../driver/handle.ts";
import { reachOf } from "../driver/preflight.ts";
import type { Runner } from "../driver/runner.ts";
import { endingIn, readArchive } from "./archive.ts";

/** What stops a run from outside its machines, and so leaves no outcome to replay. */
const FROM_OUTSIDE = ["cancelled", "timeout", "worker_lost", "store_failed", "conflict"];

/** An export that cannot be read rejects the run's result, as any other reason not to run does. */
export function openReplay(runner: Runner, exported: string, options: ExecuteOptions): Run {
  try {
    const stored = readArchive(exported);
    return runner.open(stored.run.id, options, (client) => replay(runner, stored, options, client));
  } catch (error) {
    return runner.open("", options, () => Promise.reject(error));
  }
}

/** Runs today's team against a record, with nothing live, and throws where it asks for or ends with anything else. */
async function replay(
  runner: Runner,
  stored: StoredRun,
  options: ExecuteOptions,
  client: Client,
): Promise<Ending> {
  const { run, entries } = stored;
  const recorded = endingIn(entries)?.data.result;
  await reachOf(runner.team, runner.team.resolve(options.step ?? run.name));
  const execution = await runner.executions.replay(
    stored,
    { tools: options.tools, step: options.step },
    "strictly",
  );
  try {
    const pause = await endAsRecorded(execution, recorded);
    const state = execution.reached();
    const result = execution.resultOf(state, pause);
    if (recorded) compare(result, recorded);
    for (const entry of entries) {
      const event = toEvent(run.id, entry);
      if (event) runner.events.tell(client, event);
    }
    return { result, state };
  } finally {
    execution.discard();
  }
}

/** Ends the machines as the run was ended from outside, or gives the status with which it was left. */
async function endAsRecorded(
  execution: Execution,
  recorded: RunResult | undefined,
): Promise<"waiting" | "pending" | undefined> {
  const { dispatcher, changed, journal } = execution;
  const { status, error } = recorded ?? {};
  const isFromOutside = error && FROM_OUTSIDE.includes(error.code);
  while (!execution.end) {
    // A user's machine may take a while to reach either its end or its next effect.
    if (!dispatcher.open.size || execution.halted) await changed.sleep(1);
    else if (!status) return "pending";
    else if (status === "waiting" && execution.onlyWaits) return status;
    else if (isFromOutside) {
      execution.halt({ status: status === "cancelled" ? status : "failed", error: errorFrom(error) });
    } else if (!skipDelay(dispatcher, journal.projection.effects)) {
      throw divergence(dispatcher, status === "waiting" ? "was waiting here" : `had ${status} here`);
    }
  }
}

function compare(now: RunResult, then: RunResult): void {
  if (now.status === then.status && now.content === then.content) return;
  const how = now.status === then.status
    ? "ends with another answer"
    : `is ${now.status}, where the run was ${then.status}`;
  throw new ReplayDivergenceError(`The replay ${how}. ${now.error?.message ?? ""}`.trim());
}
