// The shop's model and tools. They take a few milliseconds, so that a kill can land before or after they act.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Plugin, PluginHost, Tool } from "../../mod.ts";
import { scripted } from "../../testing/mod.ts";
import { ledgerIn, UNSAFE } from "./ledger.ts";

const CALLS = {
  clerk: [["look_up"]],
  cashier: [["charge"], ["look_up"], ["handoff_to_auditor", {
    query: "Check the price.",
  }]],
  auditor: [["refund"], ["notify"]],
  packer: [["pack"]],
  courier: [["ship"], ["look_up"]],
  closer: [],
};

export default function shop({ dir, env }: PluginHost): Plugin {
  const desk = env("SHOP_DIR") ?? dir;
  const { note } = ledgerIn(desk);

  const toolNamed = (name: string): Tool => ({
    name,
    description: name,
    idempotent: !UNSAFE.includes(name),
    async run(_args, { runId, idempotencyKey }) {
      await sleep(1);
      note(runId, name, idempotencyKey);
      // A file named after the order holds its charge in flight.
      do await sleep(1); while (
        name === "charge" && existsSync(join(desk, `${runId}.hold`))
      );
      return `${name} done`;
    },
  });

  const { providers } = scripted(async ({ system = "", messages }) => {
    await sleep(3);
    const [agent, order] = system.split(/\s/);
    const calls = CALLS[agent];
    if (!calls) return "The earlier orders went well.";
    return calls.length && messages.at(-1)!.role !== "tool" ? { calls } : `${agent} finished ${order}`;
  });

  return {
    name: "shop",
    providers,
    tools: [...UNSAFE, "look_up"].map(toolNamed),
    middleware: {
      model: (call, next) => (note(call.runId, "call", call.key), next(call)),
      tool: (call, next) => (note(call.runId, "call", call.key), next(call)),
    },
  };
}
