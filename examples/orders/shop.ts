import { appendFile, readFile } from "node:fs/promises";
import { type Plugin, step } from "@troupe/agents";
import { z } from "zod";

const LEDGER = "ledger.log";
const Order = z.object({ order: z.string(), cents: z.number() });

/** Stands in for the outside world. As a payment service does, it ignores an idempotency key that it has seen. */
async function post(line: string, key: string = crypto.randomUUID()): Promise<void> {
  const ledger = await readFile(LEDGER, { encoding: "utf8", flag: "a+" });
  if (!ledger.includes(key)) await appendFile(LEDGER, `${line}\t${key}\n`);
}

const charge = step({
  name: "charge",
  input: Order,
  idempotent: true,
  retries: 2,
  async run({ variables: { order, cents } }, { idempotencyKey }): Promise<{ receipt: string }> {
    await post(`charge ${cents} for ${order}`, idempotencyKey);
    return { receipt: `R-${order}` };
  },
  undo: (_state, { result, idempotencyKey }) => post(`refund ${result.receipt}`, idempotencyKey),
});

// The carrier takes no idempotency key, so a booking that a crash interrupts waits for a person.
const book = step({
  name: "book",
  input: Order,
  async run({ variables: { order } }): Promise<{ booking: string }> {
    await post(`book a pickup of ${order}`);
    return { booking: `B-${order}` };
  },
  undo: (_state, { result }) => post(`cancel ${result.booking}`),
});

const confirm = step({
  name: "confirm",
  input: Order.extend({ parcel: z.object({ tracking: z.string() }) }),
  idempotent: true,
  run: ({ variables: { order, parcel } }, { idempotencyKey }) =>
    post(`mail: ${order} is on its way as ${parcel.tracking}`, idempotencyKey),
});

const apologise = step({
  name: "apologise",
  input: Order,
  idempotent: true,
  run: ({ variables: { order } }, { idempotencyKey }) =>
    post(`mail: sorry, we could not send ${order}`, idempotencyKey),
});

export default { name: "shop", steps: [charge, book, confirm, apologise] } satisfies Plugin;
