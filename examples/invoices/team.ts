import { env } from "node:process";
import { createTroupe, type Store, type Troupe, workflow } from "@troupe/agents";
import { z } from "zod";
import { book, checkLine, Line, pay } from "./books.ts";
import script from "./script.ts";

const ASK_ABOVE_CENTS = 100_000;

/** A team whose workflow `settle` takes the `text` of an invoice. */
export async function createTeam(store: string | Store): Promise<Troupe> {
  const troupe = await createTroupe({
    store,
    plugins: [script],
    defaultModel: env.TROUPE_MODEL || script.model,
  });

  const reader = troupe.agent({
    name: "reader",
    systemPrompt: "Copy the invoice's number and lines as they are written. Give each line's sum in cents.",
    outputSchema: z.object({ number: z.string(), lines: z.array(Line).min(1) }),
  });

  troupe.workflow(workflow({
    name: "settle",
    input: z.object({ text: z.string() }),
    output: z.object({ paid: z.number(), reason: z.string().optional() }),
    uses: [reader, checkLine, book, pay],
    undo: true,
    async run({ text }, ctx) {
      const { number: invoice, lines } = await ctx.run(reader, text);

      const checks = await ctx.map(lines, (line, ctx) => ctx.run(checkLine, line));
      const wrong = checks.filter(({ isAgreed }) => !isAgreed).map(({ item }) => item);
      if (wrong.length) return { paid: 0, reason: `Not the agreed price: ${wrong.join(", ")}.` };

      const cents = lines.reduce((sum, line) => sum + line.cents, 0);
      if (cents > ASK_ABOVE_CENTS) {
        const { ok } = await ctx.ask(`Pay ${(cents / 100).toFixed(2)} for ${invoice}?`, {
          schema: z.object({ ok: z.boolean() }),
          of: "approver",
        });
        if (!ok) return { paid: 0, reason: "The manager said no." };
      }

      await ctx.run(book, { invoice, cents });
      const transfer = await ctx.run(pay, { invoice, cents });
      // Where the first payment was another user's, or its run is pruned, `once` gives no result.
      if (!transfer) return { paid: 0, reason: "It has been paid already." };
      const { cleared } = await ctx.waitFor("transfer", {
        key: transfer,
        schema: z.object({ cleared: z.boolean() }),
        timeout: "3d",
      });
      if (!cleared) throw new Error(`The transfer ${transfer} did not clear.`);
      return { paid: cents };
    },
  }));
  return troupe;
}
