// The shop's model, tools and steps. They take a few milliseconds, so that a kill can land before or after they act.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type AnyStep,
  LLMProviderError,
  type Plugin,
  type PluginHost,
  textOf,
  type Tool,
  workflow,
} from "../../mod.ts";
import { type Script, scripted } from "../../testing/mod.ts";
import { isDamaged, ledgerIn, shelfOf, UNSAFE } from "./ledger.ts";

const CALLS = {
  clerk: [["look_up"]],
  cashier: [["charge"], ["look_up"], ["handoff_to_auditor", {
    query: "Check the price.",
  }]],
  teller: [["charge"]],
  auditor: [["refund"], ["notify"]],
  packer: [["pack"]],
  courier: [["ship"], ["look_up"]],
  weigher: [["weigh"]],
  mailer: [["read_mail"]],
  closer: [],
};

const LOST_REPLY = "The reply was lost.";

export default function shop({ dir, env }: PluginHost): Plugin {
  const desk = env("SHOP_DIR") ?? dir;
  const { note } = ledgerIn(desk);

  const toolNamed = (name: string): Tool => ({
    name,
    description: name,
    idempotent: name === "look_up",
    async run(_args, { variables: { order }, idempotencyKey }) {
      await sleep(1);
      note(`${order}`, name, idempotencyKey);
      // A file named after the order holds its charge in flight.
      await sleep(1);
      while (name === "charge" && existsSync(join(desk, `${order}.hold`))) await sleep(20);
      return `${name} done`;
    },
  });

  const acting = (what: string) => async ({ variables: { order } }, { idempotencyKey }) => {
    await sleep(1);
    note(order, what, idempotencyKey);
    await sleep(1);
  };
  const throwing = (what: string) => async (state, context) => {
    await acting(what)(state, context);
    throw new Error(LOST_REPLY);
  };
  const weigh: Tool = {
    name: "weigh",
    description: "weigh",
    run: (_args, context) => throwing("weigh")(context, context),
  };
  const readMail: Tool = {
    name: "read_mail",
    description: "read_mail",
    readOnly: true,
    untrusted: true,
    run: () => "Please reply.",
  };
  const steps: AnyStep[] = [
    { name: "declare", run: throwing("declare") },
    { name: "reserve", run: acting("reserve"), undo: acting("undo reserve") },
    { name: "invoice", idempotent: true, run: acting("invoice"), undo: acting("undo invoice") },
    { name: "apologise", run: acting("apologise") },
    {
      name: "inspect",
      readOnly: true,
      run({ variables: { order, parcel } }) {
        if (parcel !== order || isDamaged(order)) throw new Error("The parcel is damaged.");
      },
    },
  ];

  const restock: Tool = {
    name: "restock",
    description: "restock",
    parameters: { type: "object", properties: { shelf: { type: "string" } } },
    once: ({ shelf }) => shelf,
    run: ({ shelf }, context) => acting("restock")({ variables: { order: shelf } }, context),
  };
  const stocktake = workflow({
    name: "stocktake",
    async run(variables, ctx) {
      await ctx.sleep("20ms");
      await ctx.step("count", (context) => acting("count")({ variables }, context));
    },
  });
  const settle = workflow({
    name: "settle",
    uses: [restock, stocktake],
    async run({ order }, ctx) {
      // It never asks for the result, so only Troupe keeps it from ending first.
      await ctx.start(stocktake, { order });
      const [payment] = await Promise.all([
        ctx.waitFor("cleared", { key: order }),
        ctx.run(restock, { shelf: shelfOf(order) }),
      ]);
      await ctx.step("book", (context) => acting("book")({ variables: { order: payment } }, context));
    },
  });

  const script: Script = async ({ system = "", messages, tools }) => {
    await sleep(Number(env("SHOP_THINK_MS") ?? 3));
    const [agent, order] = system.split(/\s/);
    const insures = agent === "courier" && tools.some(({ name }) => name === "carrier__insure");
    const calls = insures ? [...CALLS.courier, ["carrier__insure", { order }]] : CALLS[agent];
    if (!calls) return "The earlier orders went well.";
    const { role, content } = messages.at(-1)!;
    if (textOf(content).includes("Please reply.")) return { calls: [["reply"]] };
    // As a real model does, it tries a call again that has failed.
    const isDue = role !== "tool" || textOf(content).includes(LOST_REPLY);
    return calls.length && isDue ? { calls } : `${agent} finished ${order}`;
  };
  // A file named `outage` takes this vendor down.
  const flaky: Script = (request, signal) =>
    existsSync(join(desk, "outage"))
      ? new LLMProviderError("The vendor is down.", { code: "provider_unavailable", retryable: true })
      : script(request, signal);

  return {
    name: "shop",
    providers: [...scripted(script).providers!, ...scripted(flaky, "flaky").providers!],
    steps,
    workflows: [settle, stocktake],
    functions: { archive: acting("archive") },
    tools: [...[...UNSAFE, "reply", "look_up"].map(toolNamed), weigh, readMail],
    middleware: {
      model: (call, next) => (note(call.runId, "call", call.key), next(call)),
      tool: (call, next) => (note(call.runId, "call", call.key), next(call)),
    },
  };
}
