import process from "node:process";
import { createTroupe, NotDoneError, type Troupe, type TroupeOptions } from "@troupe/agents";
import { z } from "zod";
import { script, slowly } from "./script.ts";
import { databases } from "./shops.ts";

export async function createTeam(
  { store, plugins = [] }: Pick<TroupeOptions, "store" | "plugins">,
): Promise<Troupe> {
  const troupe = await createTroupe({
    store,
    plugins: [...plugins, script, slowly],
    defaultModel: process.env.TROUPE_MODEL || script.model,
    budgets: [{ name: "monthly", per: "labels.tenant", period: "month", tokens: 1_000_000 }],
    // Tools get only the orders of the run's user, whatever the model asks for.
    deps: ({ userId, labels }) => ({
      orders: databases[labels.tenant].filter(({ customer }) => customer === userId),
    }),
  });

  troupe.agent({
    name: "support",
    expose: true,
    systemPrompt: "You help the customers of the shop {{ labels.tenant }}. If the order is unclear, ask.",
    tools: [
      "ask_user",
      {
        name: "list_orders",
        description: "Lists the customer's orders.",
        readOnly: true,
        run: (_args, { deps }) => deps.orders.map(({ id, item, total }) => ({ id, item, total })),
      },
      {
        name: "refund",
        description: "Pays money back for an order.",
        parameters: z.object({ id: z.string(), amount: z.number().positive() }),
        // The chat shows the order and the amount. Of list_orders it is told only the name.
        expose: true,
        approval: ({ amount }) => amount > 100,
        run({ id, amount }, { deps }) {
          const order = deps.orders.find((each) => each.id === id);
          if (!order) throw new NotDoneError(`There is no order ${id}.`);
          const left = order.total - order.refunded;
          if (amount > left) throw new NotDoneError(`Only $${left} of order ${id} is left to refund.`);
          order.refunded += amount;
          return { id, refunded: amount };
        },
      },
    ],
  });
  return troupe;
}
