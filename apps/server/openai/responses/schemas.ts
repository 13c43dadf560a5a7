import { z } from "zod";
import { AnyObject, Id } from "../../schemas/common.ts";
import { ImageUrl, PdfUrl } from "../files.ts";

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["input_text", "output_text"]), text: z.string() }),
  z.object({ type: z.literal("refusal"), refusal: z.string() }),
  z.object({ type: z.literal("input_image"), image_url: ImageUrl }),
  z.object({ type: z.literal("input_file"), file_data: PdfUrl, filename: z.string().optional() }),
]);

const Message = z.object({
  type: z.literal("message").optional(),
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: z.union([z.string(), z.array(Part)]),
});

const Reference = z.object({ type: z.literal("item_reference"), id: Id });

/** Such as reasoning, and the calls of the client's own tools. */
const OtherItem = z.object({ type: z.string().regex(/^(?!(message|item_reference)$)/) });

const Input = z.union(
  [z.string(), z.array(z.union([Message, Reference, OtherItem]))],
  "Must be text, or messages of text, and of images or PDFs as data: URLs",
);

const NotKept = z.null("Is not supported: send the whole conversation as input").optional();

export const ResponseRequest = z.object({
  model: z.string().describe("An agent or a workflow."),
  input: Input.refine((input) => {
    const last = typeof input === "string" ? { role: "user", content: input } : input.at(-1);
    return last !== undefined && "role" in last && last.role === "user" && last.content.length > 0;
  }, "Must end with a user's message that is not empty"),
  instructions: z.string().nullish(),
  stream: z.boolean().nullish(),
  user: Id.nullish().describe("Whose run it is, where an operator asks."),
  previous_response_id: NotKept,
  conversation: NotKept,
}).meta({
  id: "ResponseRequest",
  description: "Other fields, such as temperature and tools, are ignored: an agent has its own.",
  example: { model: "NAME", input: "What is (17 + 4) * 3?" },
});

export type ResponseRequest = z.infer<typeof ResponseRequest>;
export type InputItem = Exclude<ResponseRequest["input"], string>[number];
export type InputPart = z.infer<typeof Part>;

const Status = z.enum(["completed", "incomplete"]);

export const ModelResponse = z.object({
  id: z.string().describe("`resp_` and the run's id."),
  object: z.literal("response"),
  created_at: z.int(),
  model: z.string(),
  status: Status,
  error: z.null(),
  incomplete_details: z.object({ reason: z.enum(["max_output_tokens", "content_filter"]) }).nullable(),
  output: z.array(z.object({
    type: z.literal("message"),
    id: z.string(),
    role: z.literal("assistant"),
    status: Status,
    content: z.array(
      z.object({ type: z.literal("output_text"), text: z.string(), annotations: z.array(AnyObject) }),
    ),
  })),
  usage: z.object({
    input_tokens: z.int(),
    output_tokens: z.int(),
    total_tokens: z.int(),
    input_tokens_details: z.object({ cached_tokens: z.int() }),
    output_tokens_details: z.object({ reasoning_tokens: z.int() }),
  }),
}).meta({ id: "ModelResponse" });
