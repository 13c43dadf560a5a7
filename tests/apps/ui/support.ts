// deno-lint-ignore-file no-explicit-any
import { HttpAgent } from "@ag-ui/client";
import {
  AbstractChat,
  DefaultChatTransport,
  lastAssistantMessageIsCompleteWithApprovalResponses,
  lastAssistantMessageIsCompleteWithToolCalls,
  validateUIMessages,
} from "ai";
import assert from "node:assert/strict";
import { InputRequired, LLMProviderError, type Plugin } from "../../../mod.ts";
import { afterTool, lastText, probe, untilAborted, who } from "../../support/team.ts";
import { as, login, served } from "../server/support.ts";

export const ANN = "ann acme";
export const OLA = "ola acme operator";
export const MAX = "max acme approver";

/** A model that does what its message says. It stops in the middle of "slow" until `goOn` is called. */
function actor() {
  const gate = Promise.withResolvers<void>();
  const state = { isDown: true, requests: [] as any[], goOn: gate.resolve };
  const usage = { inputTokens: 1, outputTokens: 1, cachedTokens: 0 };
  const calls = {
    pay: [["pay", { amount: 80 }]],
    both: [["pay", { amount: 1 }], ["pay", { amount: 2 }]],
    look: [["look"], ["jam"]],
    outage: [["look"]],
    ask: [["ask_user", { question: "Which?", choices: ["red", "blue"] }]],
    code: [["run_code", { code: "await tools.look({}); return await tools.pay({ amount: 5 });" }]],
    sign: [["sign"]],
  };

  async function stream(request, stream) {
    state.requests.push(request);
    const said = lastText(request);
    const reply = (text, rest = {}) => ({ text, toolCalls: [], stopReason: "end_turn", usage, ...rest });
    const calling = (calls) => ({
      toolCalls: calls.map(([name, args = {}]) => ({ id: "", name, arguments: args })),
    });
    if (afterTool(request)) {
      if (request.messages.at(-3).content === "outage" && state.isDown) {
        stream.text("Half a");
        throw new LLMProviderError("The model is down.", { code: "provider_rejected" });
      }
      return reply(`Got ${said.split("\n")[0]}`);
    }
    if (who(request) === "boss") return reply("", calling([[request.tools[0].name, { query: said }]]));
    if (calls[said]) {
      stream.thinking("Hm.");
      return reply("On it.", { thinking: "Hm.", ...calling(calls[said]) });
    }
    if (said === "flaky") {
      stream.thinking("Void thought");
      stream.text("Void text");
      await Promise.race([gate.promise, untilAborted(stream.signal)]);
      await stream.retrying(new LLMProviderError("It broke off."), 0);
      return reply("Second try.");
    }
    if (said !== "slow") return reply(`Heard ${said} (${request.messages.length})`);
    stream.text(`${who(request)} starts, `);
    await Promise.race([gate.promise, untilAborted(stream.signal)]);
    stream.text("and ends.");
    return reply(`${who(request)} starts, and ends.`);
  }

  const plugin = { name: "actor", providers: [{ name: "actor", defaultModel: "model", stream }] } as Plugin;
  return Object.assign(state, { plugin, calls });
}

/** A server whose callers log in, with an agent `desk` that has a tool of each kind. */
export async function desk({ store, deps, ...options }: any = {}) {
  const model = actor();
  const team = { plugins: [model.plugin], model: "actor/model", store, deps };
  const server = await served({ apiKey: "sesame", authenticate: login, team, ...options });
  const { troupe } = server;
  const look = probe("look", {
    async *run() {
      yield "searching";
      return { found: 1 };
    },
  });
  const jam = probe("jam", { readOnly: true, run: () => Promise.reject(new Error("It jammed.")) });
  const sign = probe("sign", {
    approval: true,
    run(_args, { answer }) {
      if (answer) return `code ${answer.value.code}`;
      throw new InputRequired({ question: "Code?", schema: { type: "object", required: ["code"] } });
    },
  });
  const tools = [troupe.pay, look, jam, sign, "ask_user", "run_code"];
  troupe.member("desk", { expose: true, tools, exposeTools: ["pay", "look", "jam"] });
  troupe.member("discreet", { expose: true, tools });
  troupe.member("boss", { expose: true, canCall: ["desk"] });
  troupe.parallel("pair", ["desk", "editor"], { expose: true });

  const paid = () => troupe.pay.calls.map(({ args }) => args.amount);

  /** Answers, as a manager would from another page, the wait of the latest run. */
  async function decide(answer: object) {
    const [{ runId, waiting }] = await troupe.runs.list();
    assert.equal(
      (await server.http(`/runs/${runId}/approvals/${waiting[0].id}`, answer, as(MAX))).status,
      202,
    );
  }

  return { ...server, model, look, paid, decide };
}

class Chat extends AbstractChat<any> {}

/** The real client of `useChat`, as a page would start it: from the stored history, where there is one. */
export async function useChat({ url }, caller: string, { name = "desk", id = "chat", follow = false } = {}) {
  const api = `${url}/ui/${name}`;
  const { headers } = as(caller);

  async function history(): Promise<any[]> {
    const response = await fetch(`${api}/${id}`, { headers });
    const messages = await response.json();
    return response.status === 404 ? [] : validateUIMessages({ messages }).then(() => messages);
  }

  const state: any = {
    status: "ready",
    messages: await history(),
    pushMessage: (message) => state.messages = [...state.messages, structuredClone(message)],
    popMessage: () => state.messages = state.messages.slice(0, -1),
    replaceMessage: (index, message) => state.messages = state.messages.with(index, structuredClone(message)),
    snapshot: structuredClone,
  };
  const finishes: any[] = [];
  const chat = new Chat({
    id,
    state,
    transport: new DefaultChatTransport({
      api,
      headers,
      prepareReconnectToStreamRequest: () => ({ api: `${api}/${id}/stream?follow=${follow}` }),
    }),
    onFinish: ({ finishReason }) => finishes.push(finishReason),
    sendAutomaticallyWhen: (chat) =>
      lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
      lastAssistantMessageIsCompleteWithToolCalls(chat),
  });

  return Object.assign(chat, {
    history,
    finishes,
    say: (text: string) => chat.sendMessage({ text }),
    shown: () => chat.messages.map(brief),
    part: (type: string) =>
      chat.messages.flatMap(({ parts }) => parts).findLast((part) => part.type === type),
    /** A reload must show what the stream did. Only the ids of the user's messages differ. */
    async assertAsStored() {
      const comparable = (messages) =>
        JSON.parse(JSON.stringify(messages.map((each) => each.role === "user" ? each.parts : each)));
      assert.deepEqual(comparable(await history()), comparable(chat.messages));
    },
  });
}

/** A message of `useChat` in one line. */
export function brief({ parts }): string {
  return parts.filter(({ type }) => type !== "step-start").map((part) => {
    if (part.type === "text") return part.text;
    return part.type === "reasoning"
      ? `(${part.text})`
      : `[${[part.type, part.state].filter(Boolean).join(" ")}]`;
  }).join(" ");
}

/** The real client of AG-UI, with no messages. */
export function agUi({ url }, caller: string, { name = "desk", threadId = "chat" } = {}) {
  const agent = new HttpAgent({ url: `${url}/ag-ui/${name}`, threadId, ...as(caller) });
  const events: any[] = [];
  const run = (parameters = {}) =>
    agent.runAgent(parameters, { onEvent: ({ event }) => void events.push(event) });
  return Object.assign(agent, {
    events,
    again: run,
    say(content) {
      agent.addMessage({ id: crypto.randomUUID(), role: "user", content });
      return run();
    },
    resume: (payload, status = "resolved") =>
      run({ resume: agent.pendingInterrupts.map(({ id }) => ({ interruptId: id, status, payload })) }),
    shown: () =>
      agent.messages.map(({ role, content = "", toolCalls = [] }: any) =>
        `${role}: ${content}${
          toolCalls.map((call) => ` ${call.function.name}${call.function.arguments}`).join("")
        }`
      ),
  });
}
