import type { Failure } from "../../../core/data/errors.ts";
import type { RecordedEvent } from "../../../core/data/events.ts";
import { textOf } from "../../../core/data/message.ts";
import { splitModelId } from "../../../core/team/models.ts";
import { HANDOFF_PREFIX, TRANSFER_PREFIX } from "../../../core/team/steps.ts";
import { modelReply, modelReplyContent, modelRequest, runResult, step, toolCall } from "./conventions.ts";
import { fail, type SpanError, type SpanTree } from "./tree.ts";

/** Puts what an event says on the spans of its run. `content` allows the text of the conversation. */
export function record(tree: SpanTree, event: RecordedEvent, content: boolean): void {
  const { key, path } = event;
  const time = new Date(event.time);
  // An error can quote a prompt or a tool's arguments.
  const shown = (error: Failure | null): SpanError | undefined =>
    error ? content ? error : { code: error.code } : undefined;

  switch (event.type) {
    case "run.started":
      tree.root.updateName(`run ${event.name}`).setAttributes({
        "gen_ai.conversation.id": event.sessionId ?? undefined,
        "user.id": event.userId ?? undefined,
      });
      break;
    case "run.resumed":
      tree.root.updateName(`run ${event.name}`).setAttribute("troupe.run.resumed", true);
      break;
    case "run.completed":
    case "run.waiting":
    case "run.cancelled":
    case "run.failed":
      tree.root.setAttributes(runResult(event.result));
      if (event.type === "run.failed") {
        fail(tree.root, shown(event.result.error)!);
      }
      break;
    case "step.started":
      tree.describe(key, step(event.kind, path.at(-1)!), time);
      break;
    case "step.completed":
    case "step.failed":
      tree.describe(key, step(event.kind, path.at(-1)!), time);
      tree.end(key, time, event.type === "step.failed" ? shown(event.error) : undefined);
      break;
    case "model.completed": {
      // The span is open already, unless the call was another framework's.
      const { provider = "", name } = splitModelId(event.model);
      const span = tree.open(key, modelRequest(provider, { model: name }), time);
      span.setAttributes({ ...modelReply(event), ...content && modelReplyContent(event) });
      tree.end(key, time);
      break;
    }
    case "model.retrying":
      tree.nearest(key, time).addEvent(event.type, { "error.type": event.error.code }, time);
      break;
    case "tool.started":
      tree.describe(key, toolCall(event.tool, event.callId), time);
      if (content) {
        tree.nearest(key, time).setAttribute("gen_ai.tool.call.arguments", JSON.stringify(event.arguments));
      }
      break;
    case "tool.completed": {
      const span = tree.describe(key, toolCall(event.tool, event.callId), time);
      if (content) {
        span.setAttribute("gen_ai.tool.call.result", textOf(event.content));
      }
      tree.end(key, time);
      break;
    }
    case "tool.failed":
      tree.describe(key, toolCall(event.tool, event.callId), time);
      tree.end(key, time, shown(event.error));
      break;
    case "handoff.started":
      tree.open(key, toolCall((event.transfer ? TRANSFER_PREFIX : HANDOFF_PREFIX) + event.to), time);
      break;
    case "handoff.completed":
      tree.end(key, time, shown(event.error));
      break;
    case "approval.requested":
    case "approval.resolved":
      tree.around(key, time).addEvent(event.type, {
        "gen_ai.tool.name": event.tool,
        "troupe.wait.id": event.id,
        ...event.type === "approval.resolved" &&
          { "troupe.approved": event.approved },
      }, time);
      break;
  }
}
