import type { Coordinator } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import { Notifier } from "../../core/util/notifier.ts";
import type { Job, Jobs } from "./jobs.ts";

/** Finds the jobs that nobody announces: retries, and those whose hint was lost. */
const POLL_MS = 1000;
const SUPERVISE_MS = 1000;
const HEARTBEAT_MS = 2000;

/** What workers need from the store. */
export interface QueueHost {
  /** Resolves once jobs can be fetched. */
  ready(): Promise<void>;
  /** Calls `listener` when there may be new jobs, until the returned function is called. */
  onJobs(listener: () => void): () => void;
  /** Words a failure of the database, without its password. */
  explain(error: unknown): Error;
  /** Aborts when the store is closed. */
  readonly closed: AbortSignal;
}

/**
 * Fetches for all free slots at once, where pg-boss's own `work` would poll once a slot. No failure of the
 * database stops a worker: every call is made again soon, or made good by a redelivery.
 */
export function runQueue(jobs: Jobs, host: QueueHost): Pick<Coordinator, "work"> {
  return {
    async work(handle, concurrency, signal, onError = () => {}): Promise<void> {
      if (!Number.isInteger(concurrency) || concurrency < 1) {
        throw new ConfigurationError(
          `A worker's concurrency must be a whole number from 1 up, not ${concurrency}.`,
        );
      }
      const stopped = AbortSignal.any([signal, host.closed]);
      const working = new Map<Job, Promise<void>>();
      const notifier = new Notifier();

      async function deliver(job: Job): Promise<void> {
        try {
          stopped.throwIfAborted();
          await handle(job.data.runId);
          await jobs.finish(job);
        } catch (error) {
          onError(host.explain(error));
          await jobs.retry(job).catch(() => {});
        }
        working.delete(job);
        notifier.notify();
      }

      stopped.addEventListener("abort", notifier.notify);
      const stopListening = host.onJobs(notifier.notify);
      const chores = [
        every(HEARTBEAT_MS, () => jobs.heartbeat([...working.keys()])),
        every(SUPERVISE_MS, async () => {
          await host.ready();
          await jobs.supervise();
        }),
      ];
      while (!stopped.aborted) {
        const free = concurrency - working.size;
        const fetched = free
          ? await host.ready().then(() => jobs.fetch(free)).catch((error) => onError(host.explain(error)))
          : [];
        for (const job of fetched ?? []) working.set(job, deliver(job));
        // At a fixed pace, the worker that has just failed a job would be first to fetch it each time it is due.
        await notifier.sleep(POLL_MS * (0.5 + Math.random()));
      }
      stopListening();
      await Promise.all(working.values());
      await Promise.all(chores.map((stop) => stop()));
    },
  };
}

/** Repeats a chore, whether or not it fails, until the returned function is called. */
function every(ms: number, chore: () => Promise<void>): () => Promise<void> {
  const notifier = new Notifier();
  let stopped = false;
  const repeating = (async (): Promise<void> => {
    while (!stopped) {
      await chore().catch(() => {});
      await notifier.sleep(ms);
    }
  })();
  return () => {
    stopped = true;
    notifier.notify();
    return repeating;
  };
}
