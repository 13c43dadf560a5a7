import { appendFile, readFile } from "node:fs/promises";
import { env } from "node:process";
import { step, tool } from "@troupe/agents";
import { z } from "zod";

const AGREED_CENTS = new Map([["paper", 500], ["toner", 6_000], ["desk", 45_000]]);

export const Line = z.object({ item: z.string(), quantity: z.number().int(), cents: z.number().int() });
const Debt = z.object({ invoice: z.string(), cents: z.number().int().positive() });

/** Stands in for the accounts and the bank. Neither takes an idempotency key. */
const ledger = (): string => env.LEDGER ?? "ledger.log";

function post(line: string): Promise<void> {
  return appendFile(ledger(), `${line}\n`);
}

export const checkLine = step({
  name: "check_line",
  input: Line,
  readOnly: true,
  run: ({ variables: { item, quantity, cents } }) => ({
    item,
    isAgreed: cents === quantity * (AGREED_CENTS.get(item) ?? NaN),
  }),
});

export const book = tool({
  name: "book",
  description: "Enter an invoice in the accounts.",
  parameters: Debt,
  once: ({ invoice }) => invoice,
  run: ({ invoice, cents }) => post(`book ${invoice} ${cents}`),
  undo: ({ invoice, cents }) => post(`unbook ${invoice} ${cents}`),
});

export const pay = tool({
  name: "pay",
  description: "Order a bank transfer for an invoice, and get the bank's reference.",
  parameters: Debt,
  once: ({ invoice }) => invoice,
  async run({ invoice, cents }): Promise<string> {
    const lines = (await readFile(ledger(), "utf8")).split("\n");
    const transfer = `${invoice}/${lines.filter((line) => line.startsWith(`pay ${invoice}/`)).length + 1}`;
    await post(`pay ${transfer} ${cents}`);
    return transfer;
  },
  undo: ({ cents }, { result: transfer }) => post(`recall ${transfer} ${cents}`),
});
