import type { LanguageModel } from "../../core/contracts/language_model.ts";
import type { ModelRequest } from "../../core/contracts/provider.ts";
import { type Message, type Part, textOf } from "../../core/data/message.ts";
import { cannotSearch, searchOf } from "../web_search.ts";
import type { Author } from "../wire/draft.ts";
import { mediaOf, nonBlank } from "../wire/history.ts";
import type { Fields } from "../wire/json.ts";
import { type Piece, piecesOf } from "../wire/layout.ts";
import { effortOf, passedThrough } from "../wire/settings.ts";
import { objectSchema, wireName } from "../wire/tools.ts";

type Version = LanguageModel["specificationVersion"];

/** The options of `doStream`. Extra parameters that it does not translate are its `providerOptions`. */
export function callOptions(author: Author, version: Version, request: ModelRequest): Fields {
  const { system, messages, tools, toolChoice, outputSchema, maxTokens, settings } = request;
  if (searchOf(tools)) throw cannotSearch(author, "an AI SDK model has no hosted search");
  const effort = effortOf(settings);
  if (effort && version !== "v4") {
    author.warn(
      `${author.provider}/${author.model} does not accept reasoning_effort: use its options under extra_params.`,
    );
  }
  const stop = [settings.extraParams?.stop_sequences ?? []].flat();
  const choice = typeof toolChoice === "object"
    ? { type: "tool", toolName: wireName(toolChoice.name) }
    : toolChoice && { type: toolChoice };
  return {
    prompt: [...system ? [{ role: "system", content: system }] : [], ...turnsOf(messages, author, version)],
    maxOutputTokens: maxTokens,
    temperature: settings.temperature,
    topP: settings.topP,
    topK: settings.topK ?? undefined,
    stopSequences: stop.length ? stop : undefined,
    reasoning: effort === "off" ? "none" : effort,
    ...tools.length && {
      toolChoice: choice,
      tools: tools.map(({ name, description, parameters }) => (
        { type: "function", name: wireName(name), description, inputSchema: objectSchema(parameters) }
      )),
    },
    // On many hosts, a schema for the answer keeps the model from calling its tools.
    ...outputSchema?.type === "object" && !tools.length &&
      { responseFormat: { type: "json", schema: outputSchema } },
    providerOptions: passedThrough(settings),
  };
}

function turnsOf(messages: readonly Message[], author: Author, version: Version): Fields[] {
  const turns: { role: string; content: Fields[] }[] = [];
  // Many providers would send an image inside a result as text, so it follows the results as a user's turn.
  let media: Part[] = [];
  const addUser = (parts: readonly Part[]): void =>
    void turns.push({ role: "user", content: parts.map((part) => userPart(part, version)) });

  messages.forEach((message, index) => {
    if (message.role === "assistant") {
      const content = piecesOf(message, author).map(assistantPart);
      if (content.length) turns.push({ role: "assistant", content });
    } else if (message.role === "tool") {
      if (messages[index - 1]?.role !== "tool") turns.push({ role: "tool", content: [] });
      turns.at(-1)!.content.push(resultPart(message));
      const own = mediaOf(message);
      if (own.length) media.push({ type: "text", text: `Returned by the tool ${message.toolName}:` }, ...own);
      if (!media.length || messages[index + 1]?.role === "tool") return;
      addUser(media);
      media = [];
    } else addUser(nonBlank(message.content));
  });
  return turns;
}

function userPart(part: Part, version: Version): Fields {
  if (part.type === "text") return { type: "text", text: part.text };
  const { mediaType, data, name: filename } = part;
  return { type: "file", mediaType, filename, data: version === "v4" ? { type: "data", data } : data };
}

function assistantPart(piece: Piece): Fields {
  if (piece.kind === "opaque") return piece.vendor;
  if (piece.kind === "text") return { type: "text", text: piece.text, ...piece.vendor };
  const { id, name, arguments: input } = piece.call;
  return { type: "tool-call", toolCallId: id, toolName: wireName(name), input, ...piece.vendor };
}

function resultPart({ toolCallId, toolName = "", content, isError }: Message): Fields {
  const output = { type: isError ? "error-text" : "text", value: textOf(content) };
  return { type: "tool-result", toolCallId, toolName: wireName(toolName), output };
}
