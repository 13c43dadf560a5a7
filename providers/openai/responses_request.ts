import type { ModelRequest } from "../../core/contracts/provider.ts";
import { digest } from "../../core/util/digest.ts";
import type { Content, Part } from "../../core/data/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { dataUrl, historyOf } from "../wire/history.ts";
import { type Fields, merge, stringify, withLists } from "../wire/json.ts";
import { type Piece, piecesOf } from "../wire/layout.ts";
import { effortOf, passedThrough, sampling } from "../wire/settings.ts";
import { functionsOf, wireName } from "../wire/tools.ts";
import { cannotSearch, searchOf, type SearchSettings } from "../web_search.ts";
import { reasons } from "./client.ts";
import { perplexityFields, perplexitySearch } from "./perplexity.ts";

const FEWEST_OUTPUT_TOKENS = 16;

export function responsesBody(endpoint: Endpoint, request: ModelRequest): Fields {
  const { model } = endpoint;
  const refused = ["top_k", "stop_sequences", ...reasons(model) ? ["temperature", "top_p"] : []];
  // A deployment's name does not say whether it reasons, so only the models known not to go without.
  const include = /^gpt-[34]/.test(model) ? undefined : ["reasoning.encrypted_content"];
  const history = historyOf(request.messages, {
    user: (content) => ({ type: "message", role: "user", content: input(content) }),
    assistant: (message) => piecesOf(message, endpoint).map(item),
    result: ({ toolCallId = "", content }) => ({
      type: "function_call_output",
      call_id: wireId(toolCallId),
      output: input(content),
    }),
  });

  const { system, tools, toolChoice, outputSchema, maxTokens, maxSearches, settings } = request;
  const effort = effortOf(settings);
  const search = searchOf(tools);
  const fields = {
    model,
    stream: true,
    store: false,
    include,
    instructions: system || undefined,
    max_output_tokens: Math.max(maxTokens, FEWEST_OUTPUT_TOKENS),
    ...sampling(endpoint, settings, refused),
    reasoning: effort === "off" ? { effort: "none" } : effort && { effort, summary: "auto" },
    tool_choice: tools.length ? choiceOf(toolChoice, tools) : undefined,
    max_tool_calls: search && (search.max_uses ?? maxSearches),
    text: outputSchema?.type === "object"
      ? { format: { type: "json_schema", name: "answer", schema: outputSchema, strict: false } }
      : undefined,
  };
  // Unless told otherwise the API is strict, and the model then invents every optional argument.
  const functions = functionsOf(tools).map((tool) => ({ type: "function", ...tool, strict: false }));
  const isPerplexity = endpoint.provider === "perplexity";
  if (isPerplexity) Object.assign(fields, perplexityFields(endpoint, fields));
  const hosted = isPerplexity ? perplexitySearch(endpoint, request) : searchTool(endpoint, search);
  return withLists(merge(fields, passedThrough(settings)), {
    tools: [...functions, ...hosted],
    input: history,
  });
}

function choiceOf(choice: ModelRequest["toolChoice"], tools: ModelRequest["tools"]): unknown {
  if (typeof choice !== "object") return choice;
  const hosted = tools.find(({ name }) => name === choice.name)?.hosted;
  return hosted ? { type: hosted.type } : { type: "function", name: wireName(choice.name) };
}

function searchTool(
  endpoint: Endpoint,
  search: SearchSettings | undefined,
): Fields[] {
  if (!search) return [];
  const { allowed_domains, blocked_domains, user_location } = search;
  if (blocked_domains) throw cannotSearch(endpoint, "Responses does not take its setting blocked_domains");
  return [{ type: "web_search", filters: allowed_domains && { allowed_domains }, user_location }];
}

function input(content: Content): string | Fields[] {
  return typeof content === "string" ? content : content.map(part);
}

function part(part: Part): Fields {
  if (part.type === "text") return { type: "input_text", text: part.text };
  if (part.type === "image") return { type: "input_image", image_url: dataUrl(part), detail: "auto" };
  return { type: "input_file", filename: part.name ?? "document.pdf", file_data: dataUrl(part) };
}

function item(piece: Piece): Fields {
  if (piece.kind === "opaque") return piece.vendor;
  if (piece.kind === "text") {
    const content = [{ type: "output_text", text: piece.text, annotations: [] }];
    return { type: "message", role: "assistant", content, ...piece.vendor };
  }
  const { id, name, arguments: args } = piece.call;
  return {
    type: "function_call",
    call_id: wireId(id),
    name: wireName(name),
    arguments: stringify(args),
    ...piece.vendor,
  };
}

function wireId(id: string): string {
  return id.length > 64 ? digest(id) : id;
}
