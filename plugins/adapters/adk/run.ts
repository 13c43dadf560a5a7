import type { AdapterReply, AdapterTask, AdapterTool } from "../../../core/contracts/adapter.ts";
import type { PluginHost } from "../../../core/contracts/plugin.ts";
import type { ProviderSettings } from "../../../core/contracts/provider.ts";
import { DEFAULTS } from "../../../core/team/defaults.ts";
import { digest } from "../../../core/util/digest.ts";
import type { JsonObject } from "../../../core/util/json.ts";
import { type Message, partsOf } from "../../../core/data/message.ts";
import type { TokenUsage } from "../../../core/data/result.ts";
import { geminiFor, generationConfig } from "./model.ts";
import { type Adk, type AdkContent, type AdkEvent, type AdkPart, loadAdk } from "./package.ts";

const OWNER = { appName: "troupe", userId: "troupe" };

/** Builds an ADK agent and a session that holds the conversation, and has ADK's Runner answer. */
export async function runWithAdk(
  task: AdapterTask,
  host: PluginHost,
  providers: Readonly<Record<string, ProviderSettings>>,
): Promise<AdapterReply> {
  const adk = await loadAdk(host.dir);
  // ADK refuses a name that starts with a digit, and keeps `user` for itself.
  const name = task.agent.name.replace(/^(?=[\d-]|user$)/, "_");
  const maxLlmCalls = task.agent.maxIterations ?? DEFAULTS.maxIterations;
  let calls = 0;
  const agent = new adk.LlmAgent({
    name,
    description: task.agent.description,
    // As a string it would be a template, in which any `{word}` is an error.
    instruction: () => task.system,
    model: geminiFor(adk, task, host, providers),
    generateContentConfig: generationConfig(task),
    tools: task.tools.map((tool) => toAdkTool(adk, tool)),
    beforeModelCallback({ request }: { request: { config: Record<string, unknown> } }): undefined {
      const last = ++calls === maxLlmCalls && task.tools.length > 0;
      if (last) {
        request.config.toolConfig = { functionCallingConfig: { mode: "NONE" } };
      }
    },
  });

  const sessionService = new adk.InMemorySessionService();
  const session = await sessionService.createSession(OWNER);
  const history = task.messages.map(toContent);
  const newMessage = history.pop();
  for (const content of history) {
    const event = adk.createEvent({ author: content.role === "model" ? name : "user", content });
    await sessionService.appendEvent({ session, event });
  }
  const events = new adk.Runner({ ...OWNER, agent, sessionService }).runAsync({
    ...OWNER,
    sessionId: session.id,
    newMessage,
    runConfig: { streamingMode: "sse", maxLlmCalls },
    abortSignal: task.signal,
  });
  return await readReply(events, task, () => calls);
}

function toAdkTool(adk: Adk, { name: given, description, parameters, call }: AdapterTool): object {
  const fits = /^[a-z_][\w.-]{0,63}$/i.test(given);
  const name = fits ? given : `_${given.replace(/\W/g, "_").slice(0, 54)}_${digest(given).slice(0, 8)}`;
  const tool = new adk.FunctionTool({ name, description, execute: (args: JsonObject) => call(args ?? {}) });
  // ADK's `parameters` takes only Gemini's own dialect of JSON Schema.
  tool._getDeclaration = () => ({ name, description, parametersJsonSchema: parameters });
  return tool;
}

/** Earlier calls are told as text, as Gemini refuses a call that lacks the signature it was made with. */
function toContent({ role, content, toolCalls = [], toolName }: Message): AdkContent {
  const said = partsOf(content).filter((part) => part.type !== "text" || part.text).map((part): AdkPart =>
    part.type === "text" ? { text: part.text } : { inlineData: { mimeType: part.mediaType, data: part.data } }
  );
  const parts = [
    ...role === "tool" ? [{ text: `[Result of ${toolName}]` }] : [],
    ...said,
    ...toolCalls.map((call) => ({ text: `[Called ${call.name} with ${JSON.stringify(call.arguments)}]` })),
  ];
  return {
    role: role === "assistant" ? "model" : "user",
    parts: parts.length ? parts : [{ text: "(empty)" }],
  };
}

async function readReply(
  events: AsyncIterable<AdkEvent>,
  task: AdapterTask,
  currentCall: () => number,
): Promise<AdapterReply> {
  // Several events of one call repeat its counts, and the last has them whole.
  const usage = new Map<number, TokenUsage>();
  let text = "";
  let finished = false;
  for await (const { content, partial, errorCode, errorMessage, finishReason, usageMetadata } of events) {
    // ADK reports a failed request as an event. An answer that ran out of tokens is still an answer.
    if (errorCode && !["STOP", "MAX_TOKENS"].includes(errorCode)) {
      throw new Error([errorCode, errorMessage].filter(Boolean).join(": "));
    }
    const said = (content?.parts ?? []).map((part) => part.thought ? "" : part.text ?? "").join("");
    if (partial) {
      if (said) task.text(said);
      continue;
    }
    finished = finishReason !== undefined;
    text = said;
    if (usageMetadata) usage.set(currentCall(), usageOf(usageMetadata));
  }
  task.signal.throwIfAborted();
  if (!finished) throw new Error("Gemini's reply ended before it was whole.");
  return { text, usage: [...usage.values()] };
}

function usageOf(counts: NonNullable<AdkEvent["usageMetadata"]>): TokenUsage {
  return {
    inputTokens: counts.promptTokenCount ?? 0,
    outputTokens: (counts.candidatesTokenCount ?? 0) +
      (counts.thoughtsTokenCount ?? 0),
    cachedTokens: counts.cachedContentTokenCount ?? 0,
  };
}
