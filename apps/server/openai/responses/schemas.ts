import { z } from "zod";
import { DataUrl, filePart } from "../../files.ts";
import { AnyObject, Id } from "../../schemas/common.ts";
import { endsWithUser } from "../conversation.ts";
import { FileData, Refusal, User } from "../parts.ts";

const Part = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["input_text", "output_text"]), text: z.string() })
    .transform(({ text }) => ({ type: "text" as const, text })),
  Refusal,
  z.object({ type: z.literal("input_image"), image_url: DataUrl })
    .transform(({ image_url }, context) => filePart(image_url, context)),
  z.object({ type: z.literal("input_file"), file_data: FileData, filename: z.string().nullish() })
    .transform(({ file_data, filename: name }, context) => filePart({ ...file_data, name }, context)),
]);

const Message = z.object({
  type: z.literal("message").optional(),
  role: z.enum(["system", "developer", "user", "assistant"]),
  content: z.union([z.string(), z.array(Part)]),
});

/** Its type may be left out. An item with a role is a message, even a wrong one. */
const Reference = z.looseObject({ type: z.literal("item_reference").nullish(), id: Id })
  .refine((item) => !("role" in item))
  .transform(({ id }) => ({ id }));

/** Such as reasoning, and the calls of the client's own tools. */
const OtherItem = z.object({ type: z.string().regex(/^(?!(message|item_reference)$)/) });

const Input = z.union(
  [z.string(), z.array(z.union([Message, Reference, OtherItem]))],
  "Must be text, or messages of text, and of images, PDFs or text files as data: URLs",
);

const NotKept = z.null("Is not supported: send the whole conversation as input").optional();

export const ResponseRequest = z.object({
  model: z.string().describe("An agent or a workflow."),
  input: Input.refine(
    (input) =>
      typeof input === "string"
        ? input !== ""
        : endsWithUser(input.map((item) => "role" in item ? item : {})),
    "Must end with a user's message that is not empty",
  ),
  instructions: z.string().nullish(),
  metadata: AnyObject.nullish().describe("It comes back in the response."),
  stream: z.boolean().nullish(),
  user: User,
  previous_response_id: NotKept,
  conversation: NotKept,
}).meta({
  id: "ResponseRequest",
  description: "Other fields, such as temperature and tools, are ignored: an agent has its own.",
  example: { model: "NAME", input: "What is (17 + 4) * 3?" },
});

export type ResponseRequest = z.infer<typeof ResponseRequest>;
export type InputItem = Exclude<ResponseRequest["input"], string>[number];

const Status = z.enum(["completed", "incomplete"]);

export const ModelResponse = z.object({
  id: z.string().describe("`resp_` and the run's id."),
  object: z.literal("response"),
  created_at: z.int(),
  model: z.string(),
  status: Status,
  error: z.null(),
  instructions: z.string().nullable(),
  metadata: AnyObject.nullable(),
  access_programs: z.null(),
  temperature: z.null(),
  top_p: z.null(),
  tools: z.array(AnyObject).describe("Empty, as the client's own tools are not used."),
  tool_choice: z.literal("auto"),
  parallel_tool_calls: z.boolean(),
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
    input_tokens_details: z.object({ cached_tokens: z.int(), cache_write_tokens: z.int() }),
    output_tokens_details: z.object({ reasoning_tokens: z.int() }),
  }),
}).meta({ id: "ModelResponse" });
