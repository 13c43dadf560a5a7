// Clients post their whole copy of a chat. Only the message that is taken from it is checked in full.
import { z } from "zod";
import type { Content, Part } from "../../../mod.ts";
import { AnyObject, Id, Labels } from "../schemas/common.ts";
import { SessionQuery } from "../schemas/requests.ts";

const START = {
  variables: AnyObject.nullish().describe("The values that prompts and conditions read."),
  user_id: Id.nullish().describe("Whose chat it is, where an operator asks."),
  labels: Labels.nullish().describe("What an operator labels the run with."),
};

export const UIMessage = z.object({
  id: z.string(),
  role: z.enum(["system", "user", "assistant"]),
  parts: z.array(z.looseObject({ type: z.string() })),
  metadata: z.unknown().optional(),
}).meta({ id: "UIMessage" });

export const UIRequest = z.object({
  id: Id.describe("The chat's id, which names its session."),
  messages: z.array(UIMessage).min(1).describe(
    "Only a last message of the user's, or answers to waits, are read.",
  ),
  trigger: z.enum(["submit-message", "regenerate-message"]).nullish(),
  messageId: z.string().nullish(),
  ...START,
}).meta({
  id: "UIRequest",
  example: {
    id: "chat-1",
    messages: [{ id: "m1", role: "user", parts: [{ type: "text", text: "What is (17 + 4) * 3?" }] }],
  },
});

export const UIStreamQuery = SessionQuery.extend({
  follow: z.enum(["true", "false"]).default("false").describe(
    "With true, it also sends a run that has ended, and stays open through waits that are not the caller's to answer.",
  ),
});

export const UIApproval = z.object({ id: z.string(), approved: z.boolean(), reason: z.string().nullish() });

export const AgUiRequest = z.object({
  threadId: Id.describe("Names the session."),
  runId: Id,
  messages: z.array(z.object({ id: z.string(), role: z.string(), content: z.unknown().optional() }))
    .describe("Only a last message of the user's is read."),
  resume: z.array(z.object({
    interruptId: z.string(),
    status: z.enum(["resolved", "cancelled"]),
    payload: z.strictObject({
      approved: z.boolean().optional(),
      reason: z.string().optional(),
      arguments: AnyObject.optional(),
      value: z.unknown().optional(),
    }).nullish(),
  })).nullish(),
  forwardedProps: z.object(START).nullish(),
}).meta({
  id: "AgUiRequest",
  description: "The client's tools, state and context are ignored: an agent has its own.",
  example: {
    threadId: "chat-1",
    runId: "r1",
    messages: [{ id: "m1", role: "user", content: "What is (17 + 4) * 3?" }],
  },
});

const MEDIA_TYPE = z.string().regex(/^(image\/[\w.+-]+|application\/pdf)$/, "Must be an image or a PDF");
const Text = z.object({ type: z.literal("text"), text: z.string() });

/** The server fetches nothing on a client's word, so a file comes inside the request. */
const UIFile = z.object({
  type: z.literal("file"),
  mediaType: MEDIA_TYPE,
  filename: z.string().optional(),
  url: z.string().regex(/^data:[^,]*;base64,/, "Must be a data: URL in base64"),
}).transform(({ mediaType, filename, url }) =>
  mediaPart(mediaType, url.slice(url.indexOf(",") + 1), filename)
);

const AgUiFile = z.object({
  type: z.enum(["image", "document"]),
  source: z.object({ type: z.literal("data"), value: z.string(), mimeType: MEDIA_TYPE }),
}).transform(({ source }) => mediaPart(source.mimeType, source.value));

export const UIContent: z.ZodType<{ parts: Content }> = z.object({ parts: contentOf(UIFile) });

export const AgUiContent: z.ZodType<{ content: Content }> = z.object({
  content: z.preprocess(
    (text) => typeof text === "string" ? [{ type: "text", text }] : text,
    contentOf(AgUiFile),
  ),
});

function contentOf(file: typeof UIFile | typeof AgUiFile): z.ZodType<Content> {
  return z.array(z.discriminatedUnion("type", [Text, file]))
    .transform((parts) => parts.filter((part) => part.type !== "text" || part.text.trim()))
    .refine((parts) => parts.length > 0, "Must not be empty")
    .transform((parts) => parts.length === 1 && parts[0].type === "text" ? parts[0].text : parts);
}

function mediaPart(mediaType: string, data: string, name?: string): Part {
  return { type: mediaType.startsWith("image/") ? "image" : "pdf", mediaType, data, ...name && { name } };
}

export type StartFields = z.infer<z.ZodObject<typeof START>>;
export type UIRequest = z.infer<typeof UIRequest>;
export type AgUiRequest = z.infer<typeof AgUiRequest>;
