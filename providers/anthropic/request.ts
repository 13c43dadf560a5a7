import type { ModelRequest } from "../../core/contracts/provider.ts";
import { digest } from "../../core/util/digest.ts";
import type { Part } from "../../core/data/message.ts";
import type { Endpoint } from "../endpoint.ts";
import { historyOf, nonBlank } from "../wire/history.ts";
import { type Fields, merge, withLists } from "../wire/json.ts";
import { type Piece, piecesOf } from "../wire/layout.ts";
import { budgetOf, effortOf, passedThrough, sampling } from "../wire/settings.ts";
import { functionsOf, wireName } from "../wire/tools.ts";
import { searchOf } from "../web_search.ts";
import { formatFor } from "./format.ts";
import { withoutStaleThinking } from "./seal.ts";

const SMALLEST_BUDGET = 1024;
const REFUSED = ["temperature", "top_p", "top_k"];

/** `paused` holds the blocks of a reply that is to go on. */
export function messagesBody(endpoint: Endpoint, request: ModelRequest, paused: Fields[]): Fields {
  const history = historyOf(withoutStaleThinking(request, endpoint), {
    user: (content) => ({ role: "user", content: nonBlank(content).map(block) }),
    assistant(message) {
      const pieces = piecesOf(message, endpoint).filter((piece) =>
        piece.kind !== "text" || piece.text.trim()
      );
      const said = pieces.some(({ kind }) => kind !== "opaque");
      return said ? [{ role: "assistant", content: pieces.map(assistantBlock) }] : [];
    },
    result: ({ toolCallId = "", content, isError }) => ({
      type: "tool_result",
      tool_use_id: wireId(toolCallId),
      content: nonBlank(content).map(block),
      is_error: isError || undefined,
    }),
    allResults: (content) => ({ role: "user", content }),
  });
  const begun = paused.filter(({ type, text }) => type !== "text" || String(text).trim());
  if (begun.length) history.push({ role: "assistant", content: begun });

  const { system, tools, toolChoice, outputSchema, maxTokens, settings } = request;
  const { thinking, effort } = thinkingFor(endpoint, request);
  const format = outputSchema && formatFor(outputSchema);
  // The mark on the system prompt is shared by all conversations. The outer one moves with this one.
  const cache_control = settings.extraParams?.prompt_caching ? { type: "ephemeral" } : undefined;
  const fields = {
    model: endpoint.model,
    stream: true,
    max_tokens: maxTokens,
    system: system.trim() ? [{ type: "text", text: system, cache_control }] : undefined,
    cache_control,
    ...sampling(endpoint, settings, REFUSED),
    thinking,
    output_config: effort || format ? { effort, format } : undefined,
    tool_choice: toolChoice && tools.length ? choiceOf(toolChoice) : undefined,
  };
  const functions = functionsOf(tools).map(({ parameters, ...tool }) => ({
    ...tool,
    input_schema: parameters,
  }));
  return withLists(merge(fields, passedThrough(settings)), {
    tools: [...functions, ...searchTool(request)],
    messages: history,
  });
}

function choiceOf(choice: NonNullable<ModelRequest["toolChoice"]>): Fields {
  if (typeof choice === "object") return { type: "tool", name: wireName(choice.name) };
  return { type: choice === "required" ? "any" : "none" };
}

function searchTool({ tools, maxSearches }: ModelRequest): Fields[] {
  const search = searchOf(tools);
  return search
    ? [{ type: "web_search_20250305", name: "web_search", max_uses: maxSearches, ...search }]
    : [];
}

function thinkingFor(
  endpoint: Endpoint,
  { settings, maxTokens }: ModelRequest,
): { thinking?: Fields; effort?: string } {
  const effort = effortOf(settings);
  if (!effort) return {};
  if (effort === "off") return { thinking: { type: "disabled" } };
  if (versionOf(endpoint.model) > 4.6) {
    const thinking = { type: "adaptive", display: "summarized" };
    return { thinking, effort: effort === "minimal" ? "low" : effort };
  }
  const budget = budgetOf(settings);
  if (maxTokens <= SMALLEST_BUDGET) {
    endpoint.warn(`${endpoint.model} cannot think in ${maxTokens} tokens: raise max_tokens above 1024.`);
    return {};
  }
  // A budget that would leave nothing for the answer shares the room with it.
  const budget_tokens = Math.max(SMALLEST_BUDGET, budget < maxTokens ? budget : Math.floor(maxTokens / 2));
  return { thinking: { type: "enabled", budget_tokens, display: "summarized" } };
}

/** 4.5 for `claude-haiku-4-5-20251001`. A name without a version is taken for a new model's. */
function versionOf(model: string): number {
  const [, major, minor = 0] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(model) ?? [];
  return major ? Number(`${major}.${minor}`) : Infinity;
}

function block(part: Part): Fields {
  if (part.type === "text") return { type: "text", text: part.text };
  const source = { type: "base64", media_type: part.mediaType, data: part.data };
  return part.type === "image" ? { type: "image", source } : { type: "document", source, title: part.name };
}

function assistantBlock(piece: Piece): Fields {
  if (piece.kind === "opaque") return piece.vendor;
  if (piece.kind === "text") return { type: "text", text: piece.text, ...piece.vendor };
  const { id, name, arguments: input } = piece.call;
  return { type: "tool_use", id: wireId(id), name: wireName(name), input };
}

function wireId(id: string): string {
  return /^[\w-]{1,64}$/.test(id) ? id : digest(id);
}
