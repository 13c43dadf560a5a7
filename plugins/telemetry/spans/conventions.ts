// Names and attributes from OpenTelemetry's semantic conventions for generative AI. Troupe's own start with `troupe.`.
import { type Attributes, SpanKind } from "@opentelemetry/api";
import type { ModelRequest } from "../../../core/contracts/provider.ts";
import type { RecordedEvents } from "../../../core/data/events.ts";
import { type Message, partsOf, textOf } from "../../../core/data/message.ts";
import type { RunResult } from "../../../core/data/result.ts";

export type Reply = RecordedEvents["model.completed"];

/** What a span starts with. */
export interface Shape {
  readonly name: string;
  readonly kind?: SpanKind;
  readonly attributes: Attributes;
}

const PROVIDER_NAMES = new Map(Object.entries({
  google: "gcp.gemini",
  gemini: "gcp.gemini",
  vertex_ai: "gcp.vertex_ai",
  azure: "azure.ai.openai",
  bedrock: "aws.bedrock",
  mistral: "mistral_ai",
  xai: "x_ai",
}));
const FINISH_REASONS = { end_turn: "stop", max_tokens: "length", refusal: "content_filter" } as const;

/** `kind` is empty where it is not known yet. */
export function step(kind: string, name: string): Shape {
  const own = { "troupe.step.kind": kind || undefined };
  if (kind === "agent") {
    return operation("invoke_agent", name, { ...own, "gen_ai.agent.name": name });
  }
  if (["", "function", "machine"].includes(kind)) {
    return { name: `step ${name}`, attributes: own };
  }
  return operation("invoke_workflow", name, { ...own, "gen_ai.workflow.name": name });
}

export function toolCall(name: string, id?: string): Shape {
  const attributes = { "gen_ai.tool.name": name, "gen_ai.tool.type": "function", "gen_ai.tool.call.id": id };
  return operation("execute_tool", name, attributes);
}

export function modelRequest(
  provider: string,
  request: Pick<ModelRequest, "model"> & Partial<ModelRequest>,
): Shape {
  const { model, maxTokens, settings, outputSchema } = request;
  const shape = operation("chat", model, {
    "gen_ai.provider.name": PROVIDER_NAMES.get(provider) ?? provider,
    "gen_ai.request.model": model,
    "gen_ai.request.max_tokens": maxTokens,
    "gen_ai.request.temperature": settings?.temperature,
    "gen_ai.request.top_p": settings?.topP,
    "gen_ai.request.top_k": settings?.topK ?? undefined,
    "gen_ai.output.type": outputSchema && "json",
  });
  return { ...shape, kind: SpanKind.CLIENT };
}

export function modelReply(reply: Reply): Attributes {
  return {
    "gen_ai.response.model": reply.responseModel,
    "gen_ai.response.id": reply.responseId,
    "gen_ai.response.finish_reasons": [finishReason(reply)],
    "gen_ai.usage.input_tokens": reply.usage.inputTokens,
    "gen_ai.usage.output_tokens": reply.usage.outputTokens,
    "gen_ai.usage.cache_read.input_tokens": reply.usage.cachedTokens,
    "gen_ai.usage.cache_write.input_tokens": reply.usage.cacheWriteTokens,
    "gen_ai.usage.reasoning.output_tokens": reply.usage.reasoningTokens,
    "troupe.cost_usd": reply.costUsd ?? undefined,
    "troupe.purpose": reply.purpose,
  };
}

/** Totals keep out of `gen_ai.usage`, where a back end would add them to those of the calls. */
export function runResult({ status, sessionId, usage }: RunResult): Attributes {
  return {
    "gen_ai.conversation.id": sessionId ?? undefined,
    "troupe.run.status": status,
    "troupe.run.input_tokens": usage.inputTokens,
    "troupe.run.output_tokens": usage.outputTokens,
    "troupe.run.cost_usd": usage.costUsd ?? undefined,
  };
}

export function modelRequestContent({ system, messages }: ModelRequest): Attributes {
  return {
    "gen_ai.system_instructions": JSON.stringify([{ type: "text", content: system }]),
    "gen_ai.input.messages": JSON.stringify(messages.map(toMessage)),
  };
}

export function modelReplyContent(reply: Reply): Attributes {
  const message = toMessage({ role: "assistant", content: reply.text, toolCalls: reply.toolCalls });
  return { "gen_ai.output.messages": JSON.stringify([{ ...message, finish_reason: finishReason(reply) }]) };
}

function operation(name: string, subject: string, attributes: Attributes): Shape {
  return { name: `${name} ${subject}`, attributes: { "gen_ai.operation.name": name, ...attributes } };
}

function finishReason({ toolCalls, stopReason }: Reply): string {
  return toolCalls.length && stopReason === "end_turn" ? "tool_call" : FINISH_REASONS[stopReason];
}

/** An image or a PDF is named without its bytes, which exporters would refuse. */
function toMessage(message: Pick<Message, "role" | "content" | "toolCalls" | "toolCallId">): object {
  const { role, content, toolCalls = [], toolCallId } = message;
  if (role === "tool") {
    return { role, parts: [{ type: "tool_call_response", id: toolCallId, response: textOf(content) }] };
  }
  const said = (content ? partsOf(content) : []).map((part) =>
    part.type === "text"
      ? { type: "text", content: part.text }
      : { type: part.type, mime_type: part.mediaType }
  );
  const calls = toolCalls.map(({ id, name, arguments: args }) => ({
    type: "tool_call",
    id,
    name,
    arguments: args,
  }));
  return { role, parts: [...said, ...calls] };
}
