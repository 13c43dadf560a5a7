import { z } from "zod";
import { DataUrl, filePart } from "../../files.ts";
import { endsWithUser } from "../conversation.ts";
import { FileData, Refusal, User } from "../parts.ts";

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  Refusal,
  z.object({ type: z.literal("image_url"), image_url: z.object({ url: DataUrl }) })
    .transform(({ image_url }, context) => filePart(image_url.url, context)),
  z.object({
    type: z.literal("file"),
    file: z.object({ file_data: FileData, filename: z.string().nullish() }),
  })
    .transform(({ file }, context) => filePart({ ...file.file_data, name: file.filename }, context)),
]);

const ChatMessage = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.union(
    [z.string(), z.array(Part)],
    "Must be text, or parts: text, and images, PDFs or text files as data: URLs",
  )
    .nullish(),
});

export const ChatRequest = z.object({
  model: z.string().describe("An agent or a workflow."),
  messages: z.array(ChatMessage).refine(
    endsWithUser,
    "Must end with a user's message that is not empty",
  ),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.int().min(1).max(1).nullish(),
  user: User,
}).meta({
  id: "ChatRequest",
  description: "Other fields, such as temperature and tools, are ignored: an agent has its own.",
  example: { model: "NAME", messages: [{ role: "user", content: "What is (17 + 4) * 3?" }] },
});

export type ChatRequest = z.infer<typeof ChatRequest>;
export type ChatMessage = z.infer<typeof ChatMessage>;

export const ChatCompletion = z.object({
  id: z.string().describe("`chatcmpl-` and the run's id."),
  object: z.literal("chat.completion"),
  created: z.int(),
  model: z.string(),
  choices: z.array(z.object({
    index: z.int(),
    message: z.object({ role: z.literal("assistant"), content: z.string(), refusal: z.null() }),
    logprobs: z.null(),
    finish_reason: z.enum(["stop", "length", "content_filter"]),
  })),
  usage: z.object({
    prompt_tokens: z.int(),
    completion_tokens: z.int(),
    total_tokens: z.int(),
    prompt_tokens_details: z.object({ cached_tokens: z.int() }),
  }),
}).meta({ id: "ChatCompletion" });
