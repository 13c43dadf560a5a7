// An agent with a built-in tool and one of our own, whose arguments zod checks and types.
import process from "node:process";
import { createTroupe, tool } from "@troupe/agents";
import { z } from "zod";

const PRICES = { apple: 0.4, melon: 2.5 };

const priceOf = tool({
  name: "price_of",
  description: "The price of one piece of fruit, in dollars.",
  parameters: z.object({ fruit: z.enum(["apple", "melon"]) }),
  idempotent: true,
  run: ({ fruit }) => PRICES[fruit],
});

await using troupe = await createTroupe({ defaultModel: process.env.TROUPE_MODEL ?? "local/rules" });
const grocer = troupe.agent({ name: "grocer", tools: [priceOf, "calculator"] });

const run = troupe.run(grocer, "What do 3 * 12 apples cost?");
for await (const event of run) {
  if (event.type === "tool.completed") console.log(`${event.tool} gave ${event.content}`);
}
console.log(await run.text());
