import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Plugin } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";

const LATENCY_MS = 1000;

const { providers } = scripted(async ({ model, messages }, signal) => {
  if (model === "stuck") process.stdout.write("stuck\n");
  await sleep(model === "stuck" ? 600_000 : LATENCY_MS, undefined, { signal });
  return messages.at(-1)?.role === "tool" ? "Paid." : { calls: [["pay"]] };
});

const plugin: Plugin = {
  name: "bench",
  providers,
  tools: [{ name: "pay", description: "Pays.", run: (): string => "paid" }],
};

export default plugin;
