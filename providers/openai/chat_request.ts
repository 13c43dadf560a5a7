import type { ModelRequest } from "../../core/contracts/provider.ts";
import { digest } from "../../core/util/digest.ts";
import { type Message, type Part, textOf } from "../../core/data/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { dataUrl, historyOf } from "../wire/history.ts";
import { type Fields, merge, stringify, withLists } from "../wire/json.ts";
import { piecesOf } from "../wire/layout.ts";
import { type Effort, effortOf, passedThrough, sampling } from "../wire/settings.ts";
import { functionsOf, wireName } from "../wire/tools.ts";
import { cannotSearch, searchOf } from "../web_search.ts";
import { reasons } from "./client.ts";

/** The hosts that have their own switch for thinking. */
const THINKING_OFF = new Map<string, Fields>([
  ["dashscope", { enable_thinking: false }],
  ["deepseek", { thinking: { type: "disabled" } }],
  ["moonshot", { thinking: { type: "disabled" } }],
  ["zai", { thinking: { type: "disabled" } }],
]);

export function chatBody(endpoint: Endpoint, request: ModelRequest): Fields {
  const { provider, model } = endpoint;
  const openai = isOpenai(endpoint);
  const refused = openai && reasons(model)
    ? ["temperature", "top_p", "top_k", "stop_sequences"]
    : openai || provider === "groq"
    ? ["top_k"]
    : [];
  const history = historyOf(request.messages, {
    user: (content) => ({ role: "user", content: typeof content === "string" ? content : content.map(part) }),
    assistant: (message) => assistant(message, endpoint),
    result: ({ toolCallId = "", content }) => ({
      role: "tool",
      tool_call_id: wireId(toolCallId, endpoint),
      content: textOf(content),
    }),
    textOnlyResults: true,
    bridge: provider === "mistral" && { role: "assistant", content: "Noted." },
  });

  const { system, tools, toolChoice, outputSchema, maxTokens, settings } = request;
  const { stop_sequences: stop, ...sampled } = sampling(endpoint, settings, refused);
  if (searchOf(tools)) throw cannotSearch(endpoint, "Chat Completions has no hosted search");
  // On other hosts, a schema for the answer keeps the model from calling its tools.
  const takesSchema = outputSchema?.type === "object" && provider !== "deepseek" &&
    (openai || !tools.length);
  const fields = {
    model,
    stream: true,
    stream_options: { include_usage: true },
    [openai ? "max_completion_tokens" : "max_tokens"]: maxTokens,
    ...sampled,
    stop,
    ...thinkingFields(provider, effortOf(settings)),
    tool_choice: tools.length ? choiceOf(toolChoice) : undefined,
    response_format: takesSchema
      ? { type: "json_schema", json_schema: { name: "answer", schema: outputSchema, strict: false } }
      : undefined,
  };
  return withLists(merge(fields, passedThrough(settings)), {
    tools: functionsOf(tools).map((tool) => ({ type: "function", function: tool })),
    messages: system ? [{ role: "system", content: system }, ...history] : history,
  });
}

function thinkingFields(provider: string, effort: Effort | undefined): Fields {
  if (effort !== "off") return { reasoning_effort: effort };
  return THINKING_OFF.get(provider) ?? { reasoning_effort: "none" };
}

function choiceOf(choice: ModelRequest["toolChoice"]): unknown {
  return typeof choice === "object"
    ? { type: "function", function: { name: wireName(choice.name) } }
    : choice;
}

/** The `openai` prefix is often pointed at another host, which then serves other models. */
function isOpenai({ provider, model, baseUrl = "" }: Endpoint): boolean {
  return provider === "azure" || /^https:\/\/([\w-]+\.)?api\.openai\.com\//.test(baseUrl) ||
    (provider === "openai" && reasons(model));
}

function part(part: Part): Fields {
  if (part.type === "text") return { type: "text", text: part.text };
  if (part.type === "image") return { type: "image_url", image_url: { url: dataUrl(part) } };
  return { type: "file", file: { filename: part.name ?? "document.pdf", file_data: dataUrl(part) } };
}

function assistant(message: Message, endpoint: Endpoint): Fields[] {
  const pieces = piecesOf(message, endpoint);
  if (!pieces.length) return [];
  const calls = pieces.filter((piece) => piece.kind === "call").map(({ call, vendor }) => ({
    id: wireId(call.id, endpoint),
    type: "function",
    function: { name: wireName(call.name), arguments: stringify(call.arguments) },
    ...vendor,
  }));
  const { think, ...reasoning } = pieces.find(({ kind }) => kind === "opaque")?.vendor ?? {};
  return [{
    role: "assistant",
    content: (think ? `<think>${think}</think>\n\n` : "") + textOf(message.content) || null,
    tool_calls: calls.length ? calls : undefined,
    // DeepSeek wants the field even on the calls that another model made.
    reasoning_content: endpoint.provider === "deepseek" && calls.length ? "" : undefined,
    ...reasoning,
  }];
}

function wireId(id: string, endpoint: Endpoint): string {
  if (endpoint.provider !== "mistral") return id.length > 40 && isOpenai(endpoint) ? digest(id) : id;
  return /^[A-Za-z0-9]{9}$/.test(id) ? id : digest(id).padStart(9, "0").slice(-9);
}
