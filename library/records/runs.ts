import type { RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { needsPerson } from "../../core/engine/wait_kinds.ts";
import { withWholeResults } from "../../core/journal/projection.ts";
import { runQueryOf } from "../api/run_query.ts";
import type { RunInfo, Runs } from "../api/runs.ts";
import { auditEntry } from "../commands/audit_entry.ts";
import { subscribe } from "../commands/publish.ts";
import { inputOf, openingOf, previewOf, startedBy } from "../driver/create_run.ts";
import { resultSoFar } from "../driver/result_so_far.ts";
import type { Runner } from "../driver/runner.ts";
import { isInterrupted, parkedOn } from "../driver/status.ts";
import { expiriesOf } from "../driver/timers.ts";
import { endingIn, readArchive, writeArchive } from "./archive.ts";
import { detailOf } from "./detail.ts";
import { follow } from "./follow.ts";
import { forkPointAt } from "./fork_point.ts";
import { requestAt, stepInputsAt, stepOutputsAt } from "./inspect.ts";
import { contextOfWait } from "./wait_context.ts";

const bulk = (): Promise<typeof import("../commands/bulk.ts")> => import("../commands/bulk.ts");

export function runsOf(runner: Runner): Runs {
  const { store } = runner;

  async function infoOf(record: RunRecord): Promise<RunInfo> {
    const { name, userId, status, createdAt, updatedAt, background, labels = {}, message, parent } = record;
    const settled = status !== "pending" && record.result;
    const result = settled || await resultSoFar(store, record);
    return {
      ...result,
      name,
      userId,
      createdAt,
      updatedAt,
      background,
      labels,
      ...message !== undefined && { message },
      ...parent && { parent },
      ...record.replaces !== undefined && { replaces: record.replaces },
      ...isInterrupted(record) && { interrupted: true },
    };
  }

  return {
    get: async (runId) => infoOf(await runner.find(runId)),
    async list(filters = {}): Promise<RunInfo[]> {
      return await Promise.all((await store.list(runQueryOf(filters))).map(infoOf));
    },
    resume: async (selection) => (await bulk()).resumeAll(runner, selection),
    cancel: async (selection) => (await bulk()).cancelAll(runner, selection),
    events: (runId, options = {}) => follow(runner, runId, options),
    request: (runId, seq) => requestAt(runner, runId, seq),
    stepInputs: (runId, seq) => stepInputsAt(runner, runId, seq),
    stepOutputs: (runId, seq) => stepOutputsAt(runner, runId, seq),
    message: async (runId) => openingOf(inputOf(await runner.executions.read(await runner.find(runId)))),
    detail: (runId) => detailOf(runner, runId),
    waitContext: (runId, waitId) => contextOfWait(runner, runId, waitId),
    forkPoint: (runId, seq) => forkPointAt(runner, runId, seq),
    async export(runId, { by } = {}): Promise<string> {
      const run = await runner.find(runId);
      const archive = writeArchive({ run, entries: withWholeResults(runId, await store.entries(runId)) });
      await store.audit.add(auditEntry("exported", by, run));
      return archive;
    },
    async import(exported): Promise<string> {
      const { run, entries } = readArchive(exported);
      const ending = endingIn(entries);
      const lease = runner.newLease(run.id);
      const input = inputOf({ run, entries });
      // A run that was under way arrives as one whose owner has died.
      await store.create(
        {
          ...run,
          ...input.parent && { parent: startedBy(input.parent) },
          sessionId: null,
          labels: input.labels,
          message: previewOf(input),
        },
        ending ? entries.slice(0, -1) : entries,
        {
          ...lease,
          ttlMs: 0,
        },
      );
      if (ending) {
        const { result } = ending.data;
        await store.append(lease, [ending], {
          release: {
            status: result.status as "completed",
            result,
            provider: parkedOn(result),
            needsPerson: needsPerson(result),
          },
          timers: result.status === "waiting" ? expiriesOf(result.waiting) : [],
        });
        await subscribe(runner, run.id, input, result.waiting);
      }
      return run.id;
    },
    delete: async (runId) => void await store.delete((await runner.find(runId)).id),
    async prune(before): Promise<number> {
      if (!(before instanceof Date) || Number.isNaN(before.getTime())) {
        throw new ConfigurationError(`Cannot prune the runs before "${before}", which is not a date.`);
      }
      return await store.prune(before.toISOString());
    },
  };
}
