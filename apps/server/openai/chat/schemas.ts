import { z } from "zod";
import { Id } from "../../schemas/common.ts";
import { ImageUrl, PdfUrl } from "../files.ts";

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.literal("text"), text: z.string() }),
  z.object({ type: z.literal("refusal"), refusal: z.string() }),
  z.object({ type: z.literal("image_url"), image_url: z.object({ url: ImageUrl }) }),
  z.object({
    type: z.literal("file"),
    file: z.object({ file_data: PdfUrl, filename: z.string().optional() }),
  }),
]);

const ChatMessage = z.object({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  content: z.union(
    [z.string(), z.array(Part)],
    "Must be text, or parts: text, and images or PDFs as data: URLs",
  )
    .nullish(),
});

export const ChatRequest = z.object({
  model: z.string().describe("An agent or a workflow."),
  messages: z.array(ChatMessage).refine(
    (messages) => messages.at(-1)?.role === "user" && Boolean(messages.at(-1)!.content?.length),
    "Must end with a user's message that is not empty",
  ),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().nullish() }).nullish(),
  n: z.int().min(1).max(1).nullish(),
  user: Id.nullish().describe("Whose run it is, where an operator asks."),
}).meta({
  id: "ChatRequest",
  description: "Other fields, such as temperature and tools, are ignored: an agent has its own.",
  example: { model: "NAME", messages: [{ role: "user", content: "What is (17 + 4) * 3?" }] },
});

export type ChatRequest = z.infer<typeof ChatRequest>;
export type ChatMessage = z.infer<typeof ChatMessage>;
export type ChatPart = z.infer<typeof Part>;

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
