import type { ModelRequest, ModelSettings } from "../../core/contracts/provider.ts";
import { type Message, type Part, textOf } from "../../core/data/message.ts";
import { camelCase } from "../../core/util/wire.ts";
import type { Endpoint } from "../endpoint.ts";
import { callIndex, historyOf, nonBlank } from "../wire/history.ts";
import { type Fields, merge, withLists } from "../wire/json.ts";
import { piecesOf } from "../wire/layout.ts";
import { budgetOf, effortOf, passedThrough, sampling } from "../wire/settings.ts";
import { functionsOf, wireName } from "../wire/tools.ts";
import { cannotSearch, searchOf } from "../web_search.ts";

/** Stands in for the signature on a call that this model did not make. */
const UNSIGNED = "skip_thought_signature_validator";
/** Any other extra parameter, such as `seed`, belongs in `generationConfig`. */
const OUTER_KEYS = new Set([
  "cachedContent",
  "generationConfig",
  "labels",
  "modelArmorConfig",
  "safetySettings",
  "serviceTier",
  "store",
  "toolConfig",
  "tools",
]);

export function isBeforeThree(model: string): boolean {
  return /gemini-[12]\b/.test(model);
}

export function geminiBody(endpoint: Endpoint, request: ModelRequest): Fields {
  const beforeThree = isBeforeThree(endpoint.model);
  const history = historyOf(request.messages, {
    user: (content) => ({ role: "user", parts: nonBlank(content).map(part) }),
    assistant: (message) => modelTurn(message, endpoint),
    result: (message, asker) => functionResponse(message, asker, endpoint),
    allResults: (parts) => ({ role: "user", parts }),
    textOnlyResults: true,
  });

  const { system, tools, toolChoice, outputSchema, maxTokens, settings } = request;
  const { temperature, top_p, top_k, stop_sequences } = sampling(endpoint, settings, []);
  const functionDeclarations = functionsOf(tools).map(({ parameters, ...tool }) => (
    { ...tool, parametersJsonSchema: parameters }
  ));
  const hasFunctions = functionDeclarations.length > 0;
  const searches = maySearch(endpoint, tools, toolChoice);
  // The older models refuse a schema for the answer beside tools.
  const takesSchema = outputSchema && !(beforeThree && tools.length);
  let fields: Fields = {
    systemInstruction: system ? { parts: [{ text: system }] } : undefined,
    toolConfig: hasFunctions && (toolChoice || searches)
      ? {
        functionCallingConfig: toolChoice && choiceOf(toolChoice),
        // Google AI takes its own tools beside functions only where it may show their calls.
        includeServerSideToolInvocations: (searches && !endpoint.gcp) || undefined,
      }
      : undefined,
    generationConfig: {
      maxOutputTokens: maxTokens,
      temperature,
      topP: top_p,
      topK: top_k,
      stopSequences: stop_sequences,
      thinkingConfig: thinkingConfig(settings, beforeThree),
      ...takesSchema && { responseMimeType: "application/json", responseJsonSchema: outputSchema },
    },
  };
  for (const [written, value] of Object.entries(passedThrough(settings))) {
    // The API takes either spelling of a key, but not both in one request.
    const key = camelCase(written);
    fields = merge(fields, OUTER_KEYS.has(key) ? { [key]: value } : { generationConfig: { [key]: value } });
  }
  return withLists(fields, {
    tools: [...hasFunctions ? [{ functionDeclarations }] : [], ...searches ? [{ googleSearch: {} }] : []],
    contents: history,
  });
}

function thinkingConfig(settings: ModelSettings, takesBudget: boolean): Fields | undefined {
  const effort = effortOf(settings);
  if (!effort) return undefined;
  if (effort === "off") return { thinkingBudget: 0 };
  if (takesBudget) return { includeThoughts: true, thinkingBudget: budgetOf(settings) };
  return { includeThoughts: true, thinkingLevel: effort === "max" ? "XHIGH" : effort.toUpperCase() };
}

function choiceOf(choice: NonNullable<ModelRequest["toolChoice"]>): Fields {
  if (typeof choice === "object") return { mode: "ANY", allowedFunctionNames: [wireName(choice.name)] };
  return { mode: choice === "required" ? "ANY" : "NONE" };
}

/** Google Search takes none of the tool's settings, and the model cannot be made to use it. */
function maySearch(
  endpoint: Endpoint,
  tools: ModelRequest["tools"],
  choice: ModelRequest["toolChoice"],
): boolean {
  const search = searchOf(tools);
  if (!search || choice === "none") return false;
  const [setting] = Object.keys(search);
  if (setting) throw cannotSearch(endpoint, `Gemini does not take its setting ${setting}`);
  const forced = typeof choice === "object" ? tools.filter(({ name }) => name === choice.name) : tools;
  if (choice && forced.every(({ hosted }) => hosted)) {
    throw cannotSearch(endpoint, "tool_choice cannot force it on Gemini");
  }
  return true;
}

function part(part: Part): Fields {
  return part.type === "text"
    ? { text: part.text }
    : { inlineData: { mimeType: part.mediaType, data: part.data } };
}

function modelTurn(message: Message, endpoint: Endpoint): Fields[] {
  const pieces = piecesOf(message, endpoint);
  const firstCall = pieces.find(({ kind }) => kind === "call");
  const parts = pieces.map((piece) => {
    if (piece.kind === "opaque") return piece.vendor;
    if (piece.kind === "text") return { text: piece.text, ...piece.vendor };
    const { id, thoughtSignature = piece === firstCall ? UNSIGNED : undefined } = piece.vendor ?? {};
    return {
      functionCall: { id, name: wireName(piece.call.name), args: piece.call.arguments },
      thoughtSignature,
    };
  });
  return parts.length ? [{ role: "model", parts }] : [];
}

function functionResponse(result: Message, asker: Message | undefined, endpoint: Endpoint): Fields {
  const calls = asker ? piecesOf(asker, endpoint).filter((piece) => piece.kind === "call") : [];
  const asked = calls[callIndex(result, asker)];
  return {
    functionResponse: {
      // Only an id that the model gave may be echoed.
      id: asked?.vendor?.id,
      name: wireName(asked?.call.name ?? result.toolName ?? ""),
      response: { [result.isError ? "error" : "output"]: textOf(result.content) },
    },
  };
}
