import process from "node:process";
import { createTroupe, type Troupe, workflow } from "@troupe/agents";
import { z } from "zod";
import { script } from "./script.ts";

async function createTeam(): Promise<Troupe> {
  const troupe = await createTroupe({
    store: process.env.TROUPE_STORE || ".troupe/pizzeria.db",
    plugins: [script],
    defaultModel: process.env.TROUPE_MODEL || script.model,
  });

  troupe.workflow(workflow({
    name: "oven",
    description: "Bakes the pizza that was ordered, and says when it is ready.",
    async run(_input, ctx) {
      // No process waits for this. The first drain after it carries the run on.
      await ctx.sleep("5s");
      return "Ready.";
    },
  }));

  troupe.agent({
    name: "waiter",
    expose: true,
    systemPrompt: "You suggest pizzas, and take orders. Once an order is paid, hand it to the oven.",
    canCall: ["oven"],
    tools: [{
      name: "order",
      description: "Charges the customer for a pizza.",
      parameters: z.object({ pizza: z.string() }),
      expose: true,
      approval: true,
      run: ({ pizza }) => `Paid for one ${pizza}.`,
    }],
  });
  return troupe;
}

let team: Promise<Troupe> | undefined;

/** The first request loads the team, so a build needs no key and opens no database. */
export function getTeam(): Promise<Troupe> {
  return team ??= createTeam().catch((error) => {
    team = undefined;
    throw error;
  });
}
