import type { Plugin, State } from "@troupe/agents";

const cents = (amount: number): number => Math.round(amount * 100);

/** Arithmetic is for code: the schema has checked the invoice's shape, and this checks its sums. */
function validate({ variables }: State): { problems: string[] } {
  const { amounts, total } = variables.invoice as { amounts: number[]; total: number };
  const sum = amounts.map(cents).reduce((a, b) => a + b, 0);
  return { problems: sum === cents(total) ? [] : [`Its lines add up to ${(sum / 100).toFixed(2)}.`] };
}

export default {
  name: "invoices",
  steps: [{ name: "validate", readOnly: true, run: validate }],
} satisfies Plugin;
