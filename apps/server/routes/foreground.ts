import { type Run, type RunOptions, type RunResult, toWire } from "../../../mod.ts";
import { viewOf } from "../../view/mod.ts";
import { audienceOf } from "../access/caller.ts";
import { HttpError, unanswered } from "../errors.ts";
import { eventFrame, EventStream, frame } from "../event_stream.ts";
import { type Kind, requireName } from "../names.ts";
import type { Reply } from "../route.ts";
import { type Start, startOptionsOf } from "../start_options.ts";

export const STREAM_REPLY: Reply = {
  description: "`started`, then the run's events under their types, then `completed` or `error`.",
  type: "text/event-stream",
};

/** Runs until there is an answer or a wait. A client that leaves cancels the run. */
export async function runToEnd(kind: Kind, call: Start): Promise<RunResult> {
  const view = viewOf(call.host.troupe, audienceOf(call.caller));
  const run = await start(kind, call, { signal: call.request.signal });
  return answered(view.result(await run.result));
}

/** The same as a stream, which starts only once nothing can refuse the run. */
export async function runAsStream(kind: Kind, call: Start): Promise<Response> {
  const { host, caller, request, params: { name } } = call;
  const view = viewOf(host.troupe, audienceOf(caller));
  const head = { [kind]: name, run_id: "" };
  const errorFrame = (detail: string, code: string): string => frame("error", { ...head, detail, code });
  const stream = new EventStream(request, (detail) => errorFrame(detail, "cancelled"));
  // A message that answers a question joins the run that asked, so the id is not known beforehand.
  function begin(runId: string): void {
    if (head.run_id) return;
    head.run_id = runId;
    stream.write(frame("started", head));
  }
  const run = await start(kind, call, {
    signal: stream.left,
    onEvent(event): void {
      begin(event.runId);
      const shown = view.event(event);
      if (shown) stream.write(eventFrame(shown));
    },
  });
  begin(run.id);
  run.result
    .then((result) => stream.end(frame("completed", toWire({ ...head, ...answered(view.result(result)) }))))
    .catch((error) => {
      const { message, code } = host.explain(error, caller);
      stream.end(errorFrame(message, code));
    });
  return stream.toResponse();
}

/** A request that repeats an `Idempotency-Key` starts nothing, and gets the first one's run as it stands. */
async function start(kind: Kind, call: Start, listening: RunOptions): Promise<Pick<Run, "id" | "result">> {
  const { host, params: { name }, body } = call;
  await requireName(call, name, kind);
  const options = await startOptionsOf(call);
  const { runId: id } = options;
  const first = id === undefined ? undefined : await host.troupe.store.get(id);
  if (!first) return await host.start(name, body.message ?? "", { ...options, ...listening });
  if (first.result && first.status !== "pending") {
    return { id: first.id, result: Promise.resolve(first.result) };
  }
  const detail = `The run of this Idempotency-Key is still under way. See /runs/${first.id}.`;
  throw new HttpError(409, "conflict", detail, { fields: { run_id: first.id } });
}

function answered(result: RunResult): RunResult {
  if (result.status === "completed" || result.status === "waiting") return result;
  throw unanswered(result);
}
