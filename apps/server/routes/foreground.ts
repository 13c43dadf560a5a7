import { type RunResult, toWire } from "../../../mod.ts";
import { unanswered } from "../errors.ts";
import { eventFrame, EventStream, frame } from "../event_stream.ts";
import { type Kind, requireName } from "../names.ts";
import type { Call, Reply } from "../route.ts";
import type { StartRequest } from "../schemas/requests.ts";
import { startOptionsOf } from "../start_options.ts";

type Start = Call<StartRequest, unknown, unknown>;

export const STREAM_REPLY: Reply = {
  description: "`started`, then the run's events under their types, then `completed` or `error`.",
  type: "text/event-stream",
};

/** Runs until there is an answer or a wait. A client that leaves cancels the run. */
export async function runToEnd(
  kind: Kind,
  call: Start,
): Promise<RunResult> {
  const { host, request, params: { name }, body } = call;
  requireName(host.troupe, name, kind);
  const run = await host.start(name, body.message ?? "", { ...startOptionsOf(call), signal: request.signal });
  return answered(await run.result);
}

/** The same as a stream, which starts only once nothing can refuse the run. */
export async function runAsStream(
  kind: Kind,
  call: Start,
): Promise<Response> {
  const { host, request, params: { name }, body } = call;
  requireName(host.troupe, name, kind);
  const head = { [kind]: name, run_id: "" };
  const errorFrame = (detail: string, code: string): string => frame("error", { ...head, detail, code });
  const stream = new EventStream(request, (detail) => errorFrame(detail, "cancelled"));
  // A message that answers a question joins the run that asked, so the id is not known beforehand.
  function begin(runId: string): void {
    if (head.run_id) return;
    head.run_id = runId;
    stream.write(frame("started", head));
  }
  const run = await host.start(name, body.message ?? "", {
    ...startOptionsOf(call),
    signal: stream.left,
    onEvent(event): void {
      begin(event.runId);
      stream.write(eventFrame(event));
    },
  });
  begin(run.id);
  run.result
    .then((result) => stream.end(frame("completed", toWire({ ...head, ...answered(result) }))))
    .catch((error) => {
      const { message, code } = host.explain(error);
      stream.end(errorFrame(message, code));
    });
  return stream.toResponse();
}

function answered(result: RunResult): RunResult {
  if (result.status === "completed" || result.status === "waiting") return result;
  throw unanswered(result);
}
