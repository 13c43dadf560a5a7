import { ConfigurationError, type Troupe } from "../../mod.ts";
import type { HandlerOptions } from "./options.ts";

/** Cloudflare gives the least: 30 s after the reply. */
export const DRAIN_TIMEOUT_MS = 25_000;

type Verb = (...args: never[]) => Promise<unknown>;

/**
 * The same team, where each verb that may queue work also starts a drain, and gives it to `waitUntil`. The drain does
 * not wait for the reply, as a reply may wait for the run.
 */
export function withDrains(
  troupe: Troupe,
  options: HandlerOptions,
  onError: (error: unknown) => void,
): Troupe {
  const { waitUntil, worker, drainTimeoutMs: timeoutMs = DRAIN_TIMEOUT_MS } = options;
  if (!waitUntil) return troupe;

  function draining<Name extends string, Verbs extends Record<Name, Verb>>(
    verbs: Verbs,
    names: Name[],
  ): Verbs {
    const wrap = (verb: Verb): Verb => async (...args) => {
      const result = await verb(...args);
      waitUntil!(troupe.queue.drain({ ...worker, timeoutMs }).catch(onError));
      return result;
    };
    return { ...verbs, ...Object.fromEntries(names.map((name) => [name, wrap(verbs[name])])) };
  }

  return {
    ...draining(troupe, ["cancel"]),
    queue: draining(troupe.queue, ["submit", "answer", "signal", "publish", "undo", "resume", "fork"]),
    runs: draining(troupe.runs, ["resume", "cancel"]),
  };
}

export function checkDrainOptions({ waitUntil, worker, drainTimeoutMs }: HandlerOptions): void {
  if (waitUntil && worker === false) {
    throw new ConfigurationError("waitUntil works the background runs here, and worker: false forbids that.");
  }
  if (drainTimeoutMs === undefined) return;
  if (!waitUntil) throw new ConfigurationError("drainTimeoutMs does nothing without waitUntil.");
  if (!(typeof drainTimeoutMs === "number" && drainTimeoutMs > 0)) {
    throw new ConfigurationError(`drainTimeoutMs must be a number above 0, not ${drainTimeoutMs}.`);
  }
}
