import { appendFile } from "node:fs/promises";
import { NotDoneError, type Plugin, tool } from "@troupe/agents";
import { z } from "zod";

const orders = new Map([
  ["A-100", { item: "kettle", total: 35, status: "delivered" }],
  ["A-200", { item: "espresso machine", total: 480, status: "delivered" }],
  ["A-300", { item: "toaster", total: 60, status: "on its way" }],
]);

function orderOf(id: string): { item: string; total: number; status: string } {
  const order = orders.get(id);
  if (!order) throw new NotDoneError(`There is no order ${id}.`);
  return order;
}

const findOrder = tool({
  name: "find_order",
  description: "Looks an order up by its id, such as A-100.",
  parameters: z.object({ id: z.string() }),
  readOnly: true,
  run: ({ id }) => ({ id, ...orderOf(id) }),
});

// Not idempotent, so a call that is interrupted or throws is not made again until a person says so.
// A `NotDoneError` says that nothing was paid, so the model may try again.
const refund = tool({
  name: "refund",
  description: "Pays money back for an order.",
  parameters: z.object({ id: z.string(), amount: z.number().positive() }),
  async run({ id, amount }) {
    if (amount > orderOf(id).total) throw new NotDoneError(`That is more than order ${id} cost.`);
    await appendFile("refunds.log", `${id} ${amount}\n`);
    return `Refunded ${amount} for order ${id}.`;
  },
});

export default { name: "shop", tools: [findOrder, refund] } satisfies Plugin;
