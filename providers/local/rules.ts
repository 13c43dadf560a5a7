import type { ModelReply, ModelRequest, ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";
import { type Message, textOf, type ToolCall } from "../../core/data/message.ts";
import { estimateInputTokens, estimateTextTokens } from "../../core/team/models.ts";
import { exampleOf } from "./example.ts";
import { handOffFor, SKILLS } from "./skills.ts";

const LABEL = "[local/rules: a rule-based stand-in, not a language model]";
const LONGEST_QUOTE = 200;

/** Calls the offered tools that fit the latest user message, then reports what they returned. */
export function reply(request: ModelRequest, stream: ReplyStream): ModelReply {
  const { model, messages, tools, toolChoice, outputSchema } = request;
  if (model !== "rules") {
    const message =
      `There is no model "local/${model}": use local/rules, or ollama/${model} for a local server.`;
    throw new LLMProviderError(message, { code: "provider_rejected" });
  }
  const start = messages.findLastIndex(({ role }) => role === "user");
  const question = textOf(messages[start]?.content ?? "").replaceAll(LABEL, "").trim();
  const since = messages.slice(start + 1);
  const results = since.filter(({ role, toolName }) =>
    role === "tool" && !toolName?.startsWith("transfer_to_")
  );

  const toolCalls = toolChoice || results.length ? [] : callsFor(question, request, since);
  let text = "";
  if (!toolCalls.length) {
    const findings = results.map((result) => textOf(result.content)).join("\n");
    const said = results.length ? report(results, since) : apology(question, tools.length > 0);
    const answer = `${said}\n\n${LABEL}`;
    text = outputSchema ? JSON.stringify(exampleOf(outputSchema, answer, findings)) : answer;
    for (const word of text.split(/(?<=\s)(?=\S)/)) stream.text(word);
  }
  const outputTokens = estimateTextTokens(text || JSON.stringify(toolCalls));
  const usage = { inputTokens: estimateInputTokens(request), outputTokens, cachedTokens: 0 };
  return { text, toolCalls, stopReason: "end_turn", usage };
}

function callsFor(question: string, { tools, messages }: ModelRequest, since: Message[]): ToolCall[] {
  const offered = new Set(tools.map(({ name }) => name));
  const calls = SKILLS.flatMap((skill) => {
    const name = skill.tools.find((name) => offered.has(name));
    const args = name && skill.read(question, name);
    return args ? [{ name, arguments: args }] : [];
  });
  // A question that was transferred here stays here, or two members could pass it back and forth.
  const handOff = calls.length || since.length ? undefined : handOffFor(question, tools);
  return (handOff ? [handOff] : calls).map((call, index) => ({
    id: `call_${messages.length}_${index}`,
    ...call,
  }));
}

function report(results: Message[], since: Message[]): string {
  const calls = since.flatMap(({ toolCalls }) => toolCalls ?? []);
  return results.map(({ content, toolName, toolCallId, isError }) => {
    const output = textOf(content).replaceAll(LABEL, "").trim();
    if (isError) return `${toolName} failed: ${output}`;
    const expression = calls.find(({ id }) => id === toolCallId)?.arguments.expression;
    return expression ? `${expression} = ${output}` : `${toolName}: ${output}`;
  }).join("\n");
}

function apology(question: string, hasTools: boolean): string {
  const characters = [...question.replace(/\s+/g, " ")];
  const quote = characters.slice(0, LONGEST_QUOTE).join("") + (characters.length > LONGEST_QUOTE ? "…" : "");
  const skill = SKILLS.find(({ read, tools }) => read(question, tools[0]));
  const why = skill && hasTools
    ? `That takes the ${skill.tools[0]} tool, which I cannot call here.`
    : "I only use tools for arithmetic, units, the time, word counts and hand-offs.";
  return `I cannot answer "${quote}". ${why} For more, choose a real model, such as anthropic/claude-sonnet-5-6.`;
}
