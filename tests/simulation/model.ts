// A model that works through its agent's list of calls, going by the conversation alone.
import { LLMProviderError, type ModelRequest, type Plugin, textOf } from "../../mod.ts";
import { sleep } from "./clock.ts";
import { type Agent, PLANTED } from "./plan.ts";
import type { Link } from "./world.ts";

/** As in a text of numbers, and far fewer than an estimate would assume. */
const CHARACTERS_A_TOKEN = 1.5;

export function modelPlugin(process: Link): Plugin {
  const { world } = process;
  const { ledger, random, plan } = world;

  async function stream(request: ModelRequest) {
    process.requireAlive();
    if (world.strikes("modelFails")) {
      const retryable = random.chance(0.5);
      const code = retryable ? "provider_unavailable" : "provider_rejected";
      ledger.note("", `THE MODEL FAILS with ${code}`);
      throw new LLMProviderError("The model failed.", { code, retryable });
    }
    const [name, at] = request.system.split(/\s/)[0].split("@");
    const toolCalls = nextCalls(plan.agents.get(name)!, at, request).map((call) => ({ id: "", ...call }));
    const characters = request.messages.reduce((sum, { content }) => sum + textOf(content).length, 0);
    const input = Math.ceil(characters / CHARACTERS_A_TOKEN);
    const usage = { inputTokens: input, outputTokens: request.maxTokens, cachedTokens: 0 };
    ledger.add("", { is: "charge", tokens: input + request.maxTokens, input });
    if (random.chance(0.3)) await sleep(random.int(1, 10));
    return { text: toolCalls.length ? "" : "Finished.", toolCalls, stopReason: "end_turn" as const, usage };
  }

  return {
    name: "simulated",
    providers: [{ name: "simulated", stream }],
    middleware: {
      async model(call, next) {
        process.requireAlive();
        ledger.add(call.runId, { is: "model call", agent: call.path.at(-1)!, stalled: process.stalled });
        for (const text of call.request.messages.map(({ content }) => textOf(content))) {
          if (text.startsWith("Hurry")) ledger.add(call.runId, { is: "message read", text });
        }
        const planted = call.request.messages.some(({ content }) => textOf(content).includes(PLANTED));
        const reply = await next(call);
        for (const { name, arguments: { job } } of reply.toolCalls) {
          if (plan.actions.has(name) && job) ledger.add(call.runId, { is: "chosen", job: `${job}`, planted });
        }
        return reply;
      },
    },
    onEvent(event) {
      if (event.type !== "model.completed" || !process.alive) return;
      const { inputTokens: input, outputTokens } = event.usage;
      ledger.add(event.runId, {
        is: "reply",
        agent: event.path.at(-1)!,
        tokens: input + outputTokens,
        input,
      });
    },
  };
}

function nextCalls(agent: Agent, at: string, { messages }: ModelRequest) {
  const here = `${agent.name}@${at}`;
  const tools = agent.tools.map(({ name }) => ({
    name,
    arguments: agent.equalCalls ? {} : { job: `${name}@${at}` },
  }));
  const wanted = [
    ...agent.asks ? [{ name: "ask_user", arguments: { question: here } }] : [],
    ...agent.style.startsWith("script")
      ? [{ name: "run_code", arguments: { code: scriptOf(agent, tools) } }]
      : tools,
    ...agent.callee ? [{ name: `handoff_to_${agent.callee.name}`, arguments: { query: here } }] : [],
  ];
  const asked = messages.flatMap(({ toolCalls = [] }, index) =>
    toolCalls.map((call) => ({ ...call, index }))
  );

  function isLeft({ name, arguments: args }) {
    const tries = asked.filter((call) =>
      call.name === name && JSON.stringify(call.arguments) === JSON.stringify(args)
    );
    if (tries.length !== 1 || !agent.stubborn) return tries.length === 0;
    const [{ id, index }] = tries;
    const result = textOf(messages.slice(index).find(({ toolCallId }) => toolCallId === id)!.content);
    if (!result.startsWith("Error") || name === "run_code") return false;
    if (!name.startsWith("handoff")) return true;
    // It hands off again only to a lone agent, and only where it is told of nothing that was done.
    const { callee } = agent;
    return callee?.kind === "agent" && !callee.callee &&
      !callee.tools.some((tool) => result.includes(tool.name));
  }

  const left = wanted.filter(isLeft);
  if (left.length) return agent.style === "at once" ? left : left.slice(0, 1);
  return agent.transfersTo ? [{ name: `transfer_to_${agent.transfersTo}`, arguments: {} }] : [];
}

function scriptOf({ style, stubborn }: Agent, tools) {
  const calls = tools.map(({ name, arguments: args }) => {
    const call = `tools.${name}(${JSON.stringify(args)})`;
    return `${call}${stubborn ? `.catch(() => ${call})` : ""}.catch(() => "failed")`;
  });
  return style === "script"
    ? `return [${calls.map((call) => `await ${call}`)}];`
    : `return await Promise.all([${calls}]);`;
}
