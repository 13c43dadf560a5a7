// Turns the SDK's tasks and messages into what a run records of them.
import {
  type Artifact,
  type Message,
  type Part,
  type StreamResponse,
  type Task,
  TaskState,
} from "@a2a-js/sdk";
import { z } from "zod";
import { digest } from "../../core/util/digest.ts";
import type { RemoteTask, RemoteWait } from "./task.ts";

const FAILURES: Partial<Record<TaskState, string>> = {
  [TaskState.TASK_STATE_FAILED]: "Its task failed.",
  [TaskState.TASK_STATE_CANCELED]: "Its task was cancelled.",
  [TaskState.TASK_STATE_REJECTED]: "It turned the task down.",
};

/** What a Troupe says beside a question: the waits that this caller may answer. */
const Waits = z.object({
  waits: z.array(z.object({
    id: z.string(),
    kind: z.string(),
    tool: z.string(),
    arguments: z.record(z.string(), z.json()),
    choices: z.array(z.string()).optional(),
    of: z.string().optional(),
  })),
});

export function readReply(reply: Task | Message): RemoteTask {
  if (!("messageId" in reply)) return readTask(reply);
  return { contextId: reply.contextId || undefined, state: "completed", ...answerIn(reply.parts) };
}

export function readTask({ id, contextId, status, artifacts }: Task): RemoteTask {
  const { state = TaskState.TASK_STATE_WORKING, message } = status ?? {};
  const ids = { id, contextId: contextId || undefined };
  const said = answerIn(message?.parts ?? []);
  const made = artifacts.flatMap(({ parts }, index) => index ? [textPart("\n\n"), ...parts] : parts);
  switch (state) {
    case TaskState.TASK_STATE_COMPLETED:
      return { ...ids, state: "completed", ...made.length ? answerIn(made) : said };
    case TaskState.TASK_STATE_AUTH_REQUIRED:
    case TaskState.TASK_STATE_INPUT_REQUIRED: {
      const waits: RemoteWait[] | undefined = Waits.safeParse(said.data).data?.waits;
      const isHeld = waits?.length === 0;
      const statusId = digest(JSON.stringify(status));
      return { ...ids, state: isHeld ? "held" : "asking", text: said.text, statusId, wait: waits?.[0] };
    }
    default:
      return FAILURES[state]
        ? { ...ids, state: "failed", text: `${FAILURES[state]} ${said.text}`.trim() }
        : { ...ids, state: "working", text: textIn(made).trim() };
  }
}

/** A task, once an event of its stream has changed it. */
export function updated(task: Task, { payload }: StreamResponse): Task {
  if (payload?.$case === "task") return payload.value;
  if (payload?.$case === "statusUpdate") return { ...task, status: payload.value.status };
  if (payload?.$case !== "artifactUpdate" || !payload.value.artifact) return task;
  const { artifact, append } = payload.value;
  const at = task.artifacts.findIndex(({ artifactId }) => artifactId === artifact.artifactId);
  if (at < 0) return { ...task, artifacts: [...task.artifacts, artifact] };
  return {
    ...task,
    artifacts: task.artifacts.with(at, append ? extended(task.artifacts[at], artifact) : artifact),
  };
}

/** Its text is kept in one part, or each delta would take longer than the last. */
function extended(artifact: Artifact, { parts }: Artifact): Artifact {
  const all = [...artifact.parts, ...parts];
  return {
    ...artifact,
    parts: [textPart(textIn(all)), ...all.filter(({ content }) => content?.$case === "data")],
  };
}

function answerIn(parts: readonly Part[]): Pick<RemoteTask, "text" | "data"> {
  const data = parts.findLast(({ content }) => content?.$case === "data")?.content?.value;
  return { text: textIn(parts).trim() || (JSON.stringify(data) ?? ""), data };
}

/** A file is named, and never fetched or opened. */
function textIn(parts: readonly Part[]): string {
  return parts.map(({ content, filename, mediaType }) => {
    if (content?.$case === "text") return content.value;
    if (content?.$case === "url") return `\n[A file at ${content.value}]\n`;
    return content?.$case === "raw" ? `\n[A file, which is left out: ${filename || mediaType}]\n` : "";
  }).join("");
}

function textPart(value: string): Part {
  return { content: { $case: "text", value }, filename: "", mediaType: "", metadata: undefined };
}
