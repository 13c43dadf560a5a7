import { existsSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../../support/cli.ts";

const PLUGIN = `
import { appendFileSync, existsSync } from "node:fs";
const log = (line) => appendFileSync("ledger.log", line + "\\n");
const hangWhile = async (file) => { while (existsSync(file)) await new Promise((done) => setTimeout(done, 20)); };
export default {
  name: "orders",
  steps: [
    { name: "charge",
      async run() { log("charge"); await hangWhile("hang"); return { receipt: "c-1" }; },
      undo(_state, { result }) { if (existsSync("bank-down")) throw new Error("the bank is down"); log("refund " + result.receipt); } },
    { name: "mail", run: () => void log("mail") },
    { name: "book", run() { log("book"); throw new Error("the line dropped"); } },
    { name: "sink", run() { throw new Error("no carrier"); } },
  ],
};`;

const PARCEL = { type: "object", required: ["id"] };

/** A project of workflows with no model, whose steps write to a ledger. `charge` hangs while the file `hang` is there. */
export function openOrders(config: object = {}) {
  const line = (name: string, steps: string[], rest = {}) => ({ name, type: "sequential", steps, ...rest });
  const project = new Project({
    "orders.mjs": PLUGIN,
    "agents.yaml": {
      plugins: ["./orders.mjs"],
      agents: [{ name: "unused", model: "local/rules" }],
      workflows: [
        { name: "pause", type: "wait", for: "2s" },
        {
          name: "picked",
          type: "wait",
          signal: "carrier",
          timeout: "3d",
          output_key: "parcel",
          schema: PARCEL,
        },
        line("order", ["charge", "mail"]),
        line("booking", ["book", "mail"]),
        { name: "second", type: "wait", signal: "carrier", output_key: "other" },
        { name: "parcels", type: "parallel", steps: ["picked", "second"] },
        line("later", ["pause", "mail"]),
        line("ship", ["charge", "picked"]),
        line("doomed", ["charge", "mail", "sink"], { undo: true }),
      ],
      ...config,
    },
  });
  const ledger = () =>
    existsSync(join(project.dir, "ledger.log")) ? project.read("ledger.log").split("\n").slice(0, -1) : [];
  return Object.assign(project, { ledger });
}
