import type { ModelRequest } from "../../core/contracts/provider.ts";
import { type Message, type Part, textOf } from "../../core/data/message.ts";
import { thinkingBudget } from "../../core/team/models.ts";
import type { Endpoint } from "../endpoint.ts";
import { callIndex, historyWriter, nonBlank } from "../wire/history.ts";
import { type Fields, merge, writeBody } from "../wire/json.ts";
import { piecesOf } from "../wire/layout.ts";
import { effortFor, passedThrough, sampling } from "../wire/settings.ts";
import { toolWriter, wireName } from "../wire/tools.ts";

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

const writeTools = toolWriter(({ parameters, ...tool }) => ({ ...tool, parametersJsonSchema: parameters }));

export function geminiWriter(endpoint: Endpoint): (request: ModelRequest) => string {
  const beforeThree = /gemini-[12]\b/.test(endpoint.model);
  const writeHistory = historyWriter({
    user: (content) => ({ role: "user", parts: nonBlank(content).map(part) }),
    assistant: (message) => modelTurn(message, endpoint),
    result: (message, asker) => functionResponse(message, asker, endpoint),
    aroundResults: ['{"role":"user","parts":[', "]}"],
    textOnlyResults: true,
  });

  return ({ system, messages, tools, toolChoice, outputSchema, maxTokens, settings }) => {
    const { temperature, top_p, top_k, stop_sequences } = sampling(endpoint, settings, []);
    const budget = thinkingBudget(settings);
    const amount = beforeThree
      ? { thinkingBudget: budget }
      : { thinkingLevel: effortFor(budget).toUpperCase() };
    // The older models refuse a schema for the answer beside tools.
    const takesSchema = outputSchema && !(beforeThree && tools.length);
    let fields: Fields = {
      systemInstruction: system ? { parts: [{ text: system }] } : undefined,
      toolConfig: toolChoice && tools.length ? { functionCallingConfig: { mode: "NONE" } } : undefined,
      generationConfig: {
        maxOutputTokens: maxTokens,
        temperature,
        topP: top_p,
        topK: top_k,
        stopSequences: stop_sequences,
        thinkingConfig: budget ? { includeThoughts: true, ...amount } : undefined,
        ...takesSchema && { responseMimeType: "application/json", responseJsonSchema: outputSchema },
      },
    };
    for (const [written, value] of Object.entries(passedThrough(settings))) {
      // The API takes either spelling of a key, but not both in one request.
      const key = written.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
      fields = merge(fields, OUTER_KEYS.has(key) ? { [key]: value } : { generationConfig: { [key]: value } });
    }
    return writeBody(fields, {
      tools: tools.length ? `{"functionDeclarations":[${writeTools(tools)}]}` : "",
      contents: writeHistory(messages),
    });
  };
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
