import type { Entry } from "../contracts/store.ts";
import type { RecordedEvent } from "../data/events.ts";
import type { ActionName, CallResult, Recorded } from "./entries.ts";
import { pathOf } from "./keys.ts";

type View = readonly [type: RecordedEvent["type"], fields: object];

/** The event that an entry stands for, if any. It needs no other entry, so a reader can start anywhere. */
export function toEvent(runId: string, entry: Entry, path?: readonly string[]): RecordedEvent | undefined {
  const view = viewOf(entry as Recorded);
  if (!view) return undefined;
  const [type, fields] = view;
  const { seq, time, key } = entry;
  const event: Record<string, unknown> = { type, runId, seq, time, key, path: path ?? pathOf(key) };
  for (const field in fields) if (field !== "detail") event[field] = Reflect.get(fields, field);
  return event as unknown as RecordedEvent;
}

function viewOf({ type, data }: Recorded): View | undefined {
  switch (type) {
    case "wait.opened":
      return ["approval.requested", data];
    case "wait.ended":
      return ["approval.resolved", data];
    case "action.started":
      return toolView(data, "tool.started", { arguments: data.arguments });
    case "action.completed": {
      const { kind, name, result, durationMs = 0 } = data;
      if (kind === "undo") return ["undo.completed", { tool: name }];
      return toolView(data, "tool.completed", { content: (result as CallResult).content, durationMs });
    }
    case "action.failed":
    case "action.stopped": {
      const { error, outcome = "not_done" } = data;
      const durationMs = type === "action.failed" && data.durationMs || 0;
      return toolView(data, "tool.failed", {
        error,
        durationMs,
        ...outcome !== "not_done" && !("unflagged" in data) && { inDoubt: true },
      });
    }
    default:
      return type.startsWith("effect.") ? undefined : [type as RecordedEvent["type"], data];
  }
}

function toolView({ kind, name, callId }: ActionName, type: View[0], fields: object): View | undefined {
  return kind === "tool" ? [type, { tool: name, callId, ...fields }] : undefined;
}
