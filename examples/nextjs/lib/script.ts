// Stands in for a model, so that the example runs with no key.
import { type ModelRequest, textOf } from "@troupe/agents";
import { scripted, type ScriptedReply } from "@troupe/agents/testing";

const MENU = ["margherita", "marinara", "funghi"];
let suggestions = 0;

function reply({ messages }: ModelRequest): ScriptedReply {
  const asked = textOf(messages.findLast(({ role }) => role === "user")!.content).toLowerCase();
  const pizza = MENU.find((name) => asked.includes(name));
  if (!pizza) return `May I suggest the ${MENU[suggestions++ % MENU.length]}?`;

  const { toolName, content } = messages.at(-1)!;
  if (!toolName) return { calls: [["order", { pizza }]] };
  if (toolName !== "order") return `Your ${pizza} is ready.`;
  if (!textOf(content).startsWith("Paid")) return "Then I will not order it.";
  return { text: "It is in the oven.", calls: [["handoff_to_oven", { query: pizza }]] };
}

export const script = scripted(reply);
