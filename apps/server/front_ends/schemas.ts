// Clients post their whole copy of a chat. Only the message that is taken from it is checked in full.
import { z } from "zod";
import type { Content, JsonObject } from "../../../mod.ts";
import { HttpError } from "../errors.ts";
import { DataUrl, filePart } from "../files.ts";
import { AnyObject, Id, Labels } from "../schemas/common.ts";
import { SessionQuery } from "../schemas/requests.ts";

const START = {
  variables: AnyObject.nullish().describe("The values that prompts and conditions read."),
  user_id: Id.nullish().describe("Whose chat it is, where an operator asks."),
  labels: Labels.nullish().describe("What an operator labels the run with."),
};

export const UIMessage = z.looseObject({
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
  messages: z.array(z.looseObject({ id: z.string(), role: z.string(), content: z.unknown().optional() }))
    .describe("Only a last message of the user's, and the results of the client's own tools, are read."),
  tools: z.array(z.object({
    name: z.string().min(1).max(64),
    description: z.string().default(""),
    parameters: AnyObject.nullish().transform((schema) =>
      (schema ?? { type: "object", properties: {} }) as JsonObject
    ),
  })).max(128).nullish().describe(
    "Tools that the client runs. One with the name of a tool of the team is left out.",
  ),
  resume: z.array(z.object({
    interruptId: z.string(),
    status: z.enum(["resolved", "cancelled"]),
    payload: z.unknown().optional().describe("As the interrupt's responseSchema says."),
  })).nullish(),
  // The protocol allows any JSON here.
  forwardedProps: z.preprocess((props) => AnyObject.safeParse(props).data, z.object(START).optional())
    .optional(),
}).meta({
  id: "AgUiRequest",
  description: "The client's state and context are ignored.",
  example: {
    threadId: "chat-1",
    runId: "r1",
    messages: [{ id: "m1", role: "user", content: "What is (17 + 4) * 3?" }],
  },
});

export const AgUiDecision = z.object({
  approved: z.boolean().optional(),
  reason: z.string().nullish(),
  editedArgs: AnyObject.nullish(),
  arguments: AnyObject.nullish(),
  value: z.unknown().optional(),
});

const Text = z.object({ type: z.literal("text"), text: z.string() });

const UIFile = z.object({
  type: z.literal("file"),
  mediaType: z.string(),
  filename: z.string().nullish(),
  url: DataUrl,
}).transform(({ mediaType, filename: name, url: { data } }, context) =>
  filePart({ mediaType, data, name }, context)
);

const AgUiFile = z.object({
  type: z.enum(["image", "document"]),
  source: z.object({
    type: z.literal("data", "A file must come as data in base64"),
    value: z.string(),
    mimeType: z.string(),
  }),
}).transform(({ source }, context) => filePart({ mediaType: source.mimeType, data: source.value }, context));

const UIContent = contentOf(UIFile);
const AgUiContent = contentOf(AgUiFile);

/** Other parts, such as `data-*`, are for the page. The AI SDK gives a model none of them either. */
export function contentOfUIMessage(parts: readonly { readonly type: string }[]): Promise<Content> {
  return read(UIContent, parts.filter(({ type }) => type === "text" || type === "file"));
}

export function contentOfAgUiMessage(content: unknown): Promise<Content> {
  return read(AgUiContent, typeof content === "string" ? [{ type: "text", text: content }] : content);
}

function contentOf(file: typeof UIFile | typeof AgUiFile): z.ZodType<Content> {
  return z.array(z.discriminatedUnion("type", [Text, file], "A file must be an image, a PDF or text"))
    .transform((parts) => parts.filter((part) => part.type !== "text" || part.text.trim()))
    .refine((parts) => parts.length > 0, "A message must not be empty")
    .transform((parts) =>
      parts.length === 1 && parts[0].type === "text" && !("attached" in parts[0]) ? parts[0].text : parts
    );
}

/** The person who wrote the message reads the refusal, so it names no field. */
async function read(schema: z.ZodType<Content>, parts: unknown): Promise<Content> {
  const { data, error } = await schema.safeParseAsync(parts);
  if (error) throw new HttpError(422, "invalid_request", error.issues[0].message.replace(/\.?$/, "."));
  return data;
}

export type StartFields = z.infer<z.ZodObject<typeof START>>;
export type UIRequest = z.infer<typeof UIRequest>;
export type AgUiRequest = z.infer<typeof AgUiRequest>;
