// Stands in for a model, so that the example runs with no key.
import { setTimeout } from "node:timers/promises";
import { type Middleware, type ModelRequest, type Plugin, textOf } from "@troupe/agents";
import { scripted, type ScriptedReply } from "@troupe/agents/testing";
import type { Order } from "./shops.ts";

const POLICY =
  "You can send anything back within 30 days. Refunds of up to $100 are paid at once, and a manager " +
  "looks at larger ones first. The money goes back to the card that you paid with, which takes up to five " +
  "working days. To start, tell me that you would like a refund.";

function reply({ messages }: ModelRequest): ScriptedReply {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const resultOf = (tool: string): string =>
    textOf(turn.find(({ toolName }) => toolName === tool)?.content ?? "");
  const asked = textOf(turn[0].content);
  if (!/refund/i.test(asked)) return POLICY;
  if (!resultOf("list_orders")) return { calls: [["list_orders"]] };

  const orders: Order[] = JSON.parse(resultOf("list_orders"));
  const named = `${asked} ${resultOf("ask_user")}`;
  const order = orders.find(({ id, item }) => named.includes(id) || named.includes(item));
  if (!order && resultOf("ask_user")) return "I cannot find that order.";
  if (!order) {
    return {
      calls: [["ask_user", { question: "Which order is it?", choices: orders.map(({ item }) => item) }]],
    };
  }
  if (!resultOf("refund")) return { calls: [["refund", { id: order.id, amount: order.total }]] };

  const [outcome] = resultOf("refund").split("\n");
  if (!outcome.startsWith("{")) return `I could not refund the ${order.item}.`;
  return `I have refunded $${JSON.parse(outcome).refunded} for the ${order.item}.`;
}

/** Lets the words out one at a time, as a model does. */
const inWords: Middleware = {
  async model(call, next) {
    if (call.provider !== "scripted") return await next(call);
    const whole = await next({ ...call, stream: { ...call.stream, text() {} } });
    for (const word of whole.text.split(/(?<= )/)) call.stream.text(await setTimeout(60, word));
    return whole;
  },
};

export const script = scripted(reply);
export const slowly: Plugin = { name: "slowly", middleware: inWords };
