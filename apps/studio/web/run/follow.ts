import { useEffect, useMemo, useState } from "preact/hooks";
import { ApiError, CHANGED, readEvents, route, send } from "../api.ts";
import { Trace } from "./trace.ts";

export const RECONNECT_MS = 1000;

/** A run as it unfolds. */
export interface Followed {
  readonly runId?: string;
  readonly trace: Trace;
  /** Why the trace may be behind. */
  readonly error?: Error;
  /** Listens again to a run that had ended, once it has been resumed. */
  followAgain(): void;
}

export function useFollowed(runId: string | undefined): Followed {
  const trace = useMemo(() => new Trace(), [runId]);
  const [attempt, setAttempt] = useState(0);
  const [seen, setSeen] = useState<{ trace?: Trace; error?: Error }>({});

  useEffect(() => {
    if (!runId) return;
    const leaving = new AbortController();
    let frame = 0;
    follow(runId, trace, leaving.signal, (error) => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => setSeen({ trace, error }));
    });
    return () => leaving.abort();
  }, [trace, attempt]);
  useEffect(() => void dispatchEvent(new Event(CHANGED)), [trace.status]);

  const error = seen.trace === trace ? seen.error : undefined;
  return { runId, trace, error, followAgain: () => setAttempt((count) => count + 1) };
}

/** Fills a trace until its run is over, and takes a broken stream up again where it broke. */
export async function follow(
  runId: string,
  trace: Trace,
  signal: AbortSignal,
  onChange: (error?: Error) => void,
): Promise<void> {
  while (!signal.aborted) {
    try {
      const headers = { "Last-Event-ID": String(trace.events.at(-1)?.seq ?? 0) };
      const response = await send(route`runs/${runId}/events`, { headers, signal });
      onChange();
      await readEvents(response, (event) => {
        trace.add(event);
        onChange();
      });
      if (trace.isOver) return;
    } catch (error) {
      if (signal.aborted) return;
      const status = error instanceof ApiError ? error.status : 0;
      onChange(status ? error as Error : new Error("The connection to the server broke. Trying again…"));
      if (status === 401 || status === 404) return;
    }
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}
