import { existsSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../../support/cli.ts";
import {
  chatChunk,
  type Received,
  type Reply,
  type Script,
  startModelServer,
} from "../../support/model_server.ts";

const PLUGIN = `
import { appendFileSync } from "node:fs";
const parameters = { type: "object", properties: { order: { type: "string" } } };
export default {
  name: "shop",
  tools: [
    { name: "refund", description: "Refunds.", parameters, approval: true,
      run: ({ order }) => (appendFileSync("refunds.log", order + "\\n"), "refunded " + order) },
    { name: "look_up", description: "Looks up.", parameters, idempotent: true,
      run: ({ order }) => (console.log("plugin chatter"), "found " + order) },
  ],
};`;

/** A reply that starts, and never ends. */
export const stall = (text: string): Reply => ({ frames: [chatChunk({ content: text })], end: "stall" });

/** Asks for a refund of each order, and then answers with what came of them. */
export const refunding = (...orders: string[]): Script => ({ results }) =>
  results.length ? `Told: ${results.join("; ")}` : { calls: orders.map((order) => ["refund", { order }]) };

/** Asks which colour, and then answers with what it was told. */
export const asking: Script = ({ results }) =>
  results.length
    ? `Told: ${results}`
    : { calls: [["ask_user", { question: "Which one?", choices: ["red", "blue"] }]] };

/** The text of a request's last message. */
export const asked = ({ body }: Received) => body.messages.at(-1).content;

/** A project whose `clerk` and `editor` answer from the script, one after the other in `pair`. */
export async function openDesk(script: Script, clerk: object = {}) {
  const model = await startModelServer(script);
  const project = new Project({ "shop.mjs": PLUGIN });
  const configure = (changes: object) =>
    project.write("agents.yaml", {
      defaults: { model: "mock/m" },
      providers: { mock: { base_url: model.url, prices: { m: { input: 100, output: 1000 } } } },
      plugins: ["./shop.mjs"],
      agents: [
        { name: "clerk", description: "Handles orders.", tools: ["refund", "look_up"], ...changes },
        { name: "editor", system_prompt: "You edit." },
      ],
      workflows: [
        { name: "pair", type: "sequential", steps: ["clerk", "editor"] },
        { name: "both", type: "parallel", steps: ["clerk", "editor"] },
      ],
    });
  configure(clerk);
  return {
    project,
    model,
    configure,
    refunds: () =>
      existsSync(join(project.dir, "refunds.log"))
        ? project.read("refunds.log").split("\n").slice(0, -1)
        : [],
    async [Symbol.asyncDispose]() {
      await project[Symbol.asyncDispose]();
      await model.close();
    },
  };
}
