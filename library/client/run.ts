import type { Untyped } from "../../core/contracts/action.ts";
import type { RunEvent } from "../../core/data/events.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { Run } from "../api/run.ts";
import { type Client as Listener, type Ending, RunHandle } from "../driver/handle.ts";
import type { CallOptions } from "./api.ts";
import { eventsOf } from "./events.ts";
import { OpenReplies } from "./open_replies.ts";
import { type RequestError, route, type Transport } from "./transport.ts";

/** What the server has taken. */
export interface Receipt {
  readonly runId: string;
  /** The events after this `seq` follow from the request. Where it changed nothing, there is none. */
  readonly after?: number;
}

/** The library's own handle, on a run that the server carries. */
export function remoteRun(
  transport: Transport,
  runId: string,
  options: CallOptions,
  send: () => Promise<Receipt>,
): Run<Untyped> {
  // Which step of a workflow gives its output, only the server knows.
  const givesOutput = ({ path }: RunEvent): boolean => path.length === 1;
  return new RunHandle(
    runId,
    options,
    givesOutput,
    async (listener) => follow(transport, await send(), listener),
  );
}

/** Gives the listener a run's events until it ends or waits. */
async function follow(transport: Transport, { runId, after }: Receipt, listener: Listener): Promise<Ending> {
  const refused = new AbortController();
  const options = { follow: "until_wait", signal: refused.signal } as const;
  const replies = new OpenReplies(true);

  function cancel(): void {
    transport.request("POST", route`/runs/${runId}/cancel`).catch((error: RequestError) => {
      // A conflict means that the run has ended by itself.
      if (error.code !== "conflict") refused.abort(error);
    });
  }

  listener.accept(runId, { isHandedBack: false, cancel, handBack(): void {} });
  for (;;) {
    let last: RunEvent | undefined;
    for await (
      last of after === undefined ? [] : eventsOf(transport, runId, { ...options, after }, replies)
    ) {
      after = last.seq ?? after;
      listener.publish(last);
    }
    refused.signal.throwIfAborted();
    if (last && "result" in last) return { result: last.result };
    // Someone else may have moved the run on since it stood still.
    const result = await transport.request<RunResult>("GET", route`/runs/${runId}`);
    if (after === undefined || !["pending", "running"].includes(result.status)) return { result };
  }
}
