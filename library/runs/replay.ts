import { errorFrom, ReplayDivergenceError } from "../../core/data/errors.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Execution, Halt } from "../../core/engine/execution.ts";
import { toEvent } from "../../core/engine/entries.ts";
import { sleep } from "../../core/util/time.ts";
import { endingIn, readArchive } from "./archive.ts";
import type { StoredRun } from "./create_run.ts";
import type { Client, Ending, Run } from "./handle.ts";
import { agentsOf } from "./preflight.ts";
import type { Carry, Runner } from "./runner.ts";

/** What stops a run from outside its machines, and so leaves no outcome to replay. */
const FROM_OUTSIDE = ["cancelled", "timeout", "worker_lost", "store_failed", "conflict"];

/** An export that cannot be read rejects the run's result, as any other reason not to run does. */
export function openReplay(runner: Runner, exported: string, carry: Carry): Run {
  try {
    const stored = readArchive(exported);
    return runner.open(stored.run.id, carry, (client) => replay(runner, stored, carry, client));
  } catch (error) {
    return runner.open("", carry, () => Promise.reject(error));
  }
}

/** Runs today's team against a record, with nothing live, and throws where it asks for or ends with anything else. */
async function replay(
  runner: Runner,
  stored: StoredRun,
  carry: Carry,
  client: Client,
): Promise<Ending> {
  const { run, entries } = stored;
  const recorded = endingIn(entries)?.data.result;
  await agentsOf(runner.team, runner.team.resolve(run.name));
  const execution = runner.execute(stored, { tools: carry.tools, strict: true }, client);
  try {
    await execution.replay.play(entries);
    execution.replay.failAgain();
    if (await asksForMore(execution)) execution.halt(haltAsRecorded(execution, recorded));
    const state = await execution.ended;
    const result = execution.resultOf(state);
    if (recorded) compare(result, recorded);
    for (const entry of entries) {
      const event = toEvent(run.id, entry);
      if (event) client.publish(event);
    }
    return { result, state };
  } finally {
    execution.discard();
  }
}

/** A user's machine may take a while to reach either its end or its next effect. */
async function asksForMore({ dispatcher, ended }: Execution): Promise<boolean> {
  while (!dispatcher.open.size) if (await Promise.race([ended, sleep(1)])) return false;
  return true;
}

function haltAsRecorded(execution: Execution, recorded: RunResult | undefined): Halt {
  if (!recorded) return { status: "pending" };
  const { status, error } = recorded;
  if (status === "waiting" && execution.onlyWaits) return { status };
  if (error && FROM_OUTSIDE.includes(error.code)) {
    return { status: status === "cancelled" ? status : "failed", error: errorFrom(error) };
  }
  throw execution.replay.divergence(status === "waiting" ? "was waiting here" : `had ${status} here`);
}

function compare(now: RunResult, then: RunResult): void {
  if (now.status === then.status && now.content === then.content) return;
  const how = now.status === then.status
    ? "ends with another answer"
    : `is ${now.status}, where the run was ${then.status}`;
  throw new ReplayDivergenceError(`The replay ${how}. ${now.error?.message ?? ""}`.trim());
}
