import { StreamResponse, type Task, TaskState } from "@a2a-js/sdk";
import { viewOfRun } from "../access/rules.ts";
import { speakerOf } from "../openai/answer_stream.ts";
import type { Visit } from "../route.ts";
import { ANSWER_ID, findRun, stateOf, taskOf } from "./tasks.ts";

/** A task as it stands, then its text as it streams, and then how it has ended or what it asks. */
export async function* updatesOf(
  visit: Visit,
  runId: string,
  left: AbortSignal,
): AsyncGenerator<StreamResponse> {
  const { troupe, ending } = visit.host.generation;
  // A message may have joined a run that its sender cannot read.
  const run = await findRun(visit, runId);
  const first = await taskOf(visit, run);
  yield { payload: { $case: "task", value: first } };
  if (stateOf(run) !== TaskState.TASK_STATE_WORKING) return;

  const view = viewOfRun(visit, run);
  const speaker = speakerOf(troupe, run.name).join("/");
  const ids = { taskId: runId, contextId: first.contextId };
  let streaming: string | undefined;
  for await (
    const event of troupe.runs.events(runId, { follow: true, signal: AbortSignal.any([left, ending]) })
  ) {
    const shown = view.event(event);
    if (shown?.type === "text.delta" && shown.path.join("/") === speaker) {
      // A new reply, or a new attempt at one, replaces the text so far.
      const artifact = { artifactId: ANSWER_ID, parts: [{ text: shown.text }] };
      yield StreamResponse.fromJSON({
        artifactUpdate: { ...ids, artifact, append: streaming === shown.key },
      });
      streaming = shown.key;
    }
    if (event.type === "model.retrying" && event.key === streaming || event.type === "run.resumed") {
      streaming = undefined;
    }
    // A wait in the record may have been answered since.
    if (
      event.type === "run.waiting" && stateOf(await troupe.runs.get(runId)) !== TaskState.TASK_STATE_WORKING
    ) break;
  }
  yield* endOf(await taskOf(visit, await visit.host.troupe.runs.get(runId)));
}

function* endOf({ id: taskId, contextId, status, artifacts }: Task): Generator<StreamResponse> {
  const ids = { taskId, contextId, metadata: undefined };
  for (const artifact of artifacts) {
    yield {
      payload: { $case: "artifactUpdate", value: { ...ids, artifact, append: false, lastChunk: true } },
    };
  }
  yield { payload: { $case: "statusUpdate", value: { ...ids, status } } };
}
