// Checked by `deno task check`, and never run. Each `@ts-expect-error` is a mistake between the steps of a function,
// with words that the compiler's message must have. project/type_errors_check.ts looks for them.
import { z } from "zod";
import { agent, createTroupe, step, tool, workflow } from "../../mod.ts";

const troupe = await createTroupe();
const reader = troupe.agent({
  name: "reader",
  outputSchema: z.object({ id: z.string(), total: z.number() }),
});
const writer = troupe.agent({ name: "writer" });
const pay = tool({
  name: "pay",
  description: "Pay an invoice.",
  parameters: z.object({ invoice: z.string(), amount: z.number(), currency: z.string().default("EUR") }),
  once: ({ invoice }) => invoice,
  run: ({ invoice }) => ({ receipt: invoice, at: new Date() }),
});
const refund = tool({ name: "refund", description: "Refund it.", run: () => "done" });
const check = step({
  name: "check",
  input: z.object({ total: z.number() }),
  run: ({ variables }) => ({ isFair: variables.total < 100 }),
});
const archive = workflow({
  name: "archive",
  input: z.object({ receipt: z.string() }),
  run: ({ receipt }, ctx) => ctx.step("file", () => ({ shelf: receipt.length })),
});

const settle = troupe.workflow(workflow({
  name: "settle",
  input: z.object({ text: z.string() }),
  output: z.object({ paid: z.number() }),
  uses: [reader, writer, pay, check, archive, "calculator", "git"],
  async run(input, ctx) {
    const invoice = await ctx.run(reader, input.text);
    const { isFair } = await ctx.run(check, invoice);
    const payment = await ctx.run(pay, { invoice: invoice.id, amount: invoice.total });
    // @ts-expect-error: 'payment' is possibly 'null'
    payment.receipt;
    if (!payment) return { paid: 0 };
    const filed = await ctx.run(archive, payment);
    const answer = await ctx.ask("Pay it?", { schema: z.object({ ok: z.boolean() }) });
    const payload = await ctx.waitFor("cleared", { schema: z.object({ reference: z.string() }) });
    const child = await ctx.start(archive, payment);
    const letters = await ctx.map([1, 2], (count, ctx) => ctx.run(writer, `Write ${count}.`));
    [isFair, answer.ok] satisfies boolean[];
    [payment.at, payload.reference, ...letters, await ctx.ask("Why?")] satisfies string[];
    [filed.shelf, (await child.result()).shelf] satisfies number[];
    await ctx.run("calculator", { expression: "1 + 1" });
    await ctx.run("git__log");

    // @ts-expect-error: Property 'txt' does not exist on type '{ text: string; }'
    input.txt;
    // @ts-expect-error: Type 'string' is not assignable to type 'number'
    await ctx.run(pay, { invoice: invoice.id, amount: invoice.id });
    // @ts-expect-error: Property 'amount' is missing
    await ctx.run(pay, { invoice: invoice.id });
    // @ts-expect-error: Expected 2-3 arguments, but got 1
    await ctx.run(pay);
    // @ts-expect-error: Did you mean to write 'total'?
    await ctx.run(check, { totals: invoice.total });
    // @ts-expect-error: Property 'receipt' is missing
    await ctx.run(archive, invoice);
    // @ts-expect-error: Property 'receipt' is missing
    await ctx.start(archive, invoice);
    // @ts-expect-error: is not assignable to parameter of type 'Content'
    await ctx.run(writer, invoice);
    // @ts-expect-error: Property 'sum' does not exist on type '{ id: string; total: number; }'
    invoice.sum;
    // @ts-expect-error: Property 'drawer' does not exist on type '{ shelf: number; }'
    (await child.result()).drawer;
    // @ts-expect-error: Add refund to this workflow's uses
    await ctx.run(refund);
    // @ts-expect-error: Add web_fetch to this workflow's uses
    await ctx.run("web_fetch", { url: "https://example.com" });
    // @ts-expect-error: Add refund to this workflow's uses
    await ctx.map([1], (_item, ctx) => ctx.run(refund));
    // @ts-expect-error: Property 'getTime' does not exist on type 'string'
    payment.at.getTime();
    // @ts-expect-error: Property 'getTime' does not exist on type 'string'
    (await ctx.step("today", () => new Date())).getTime();
    // @ts-expect-error: Property 'approved' does not exist on type '{ ok: boolean; }'
    answer.approved;
    // @ts-expect-error: Property 'ref' does not exist on type '{ reference: string; }'
    payload.ref;
    return { paid: invoice.total };
  },
}));
(await troupe.run(settle, "", { variables: { text: "" } }).output()).paid satisfies number;

workflow({
  name: "wrong_return",
  output: z.object({ paid: z.number() }),
  uses: [reader],
  // @ts-expect-error: Type 'string' is not assignable to type 'number'
  async run(_input, ctx) {
    return { paid: (await ctx.run(reader, "Read it.")).id };
  },
});

const steps = troupe.sequential("steps", [writer, reader]);
const other = troupe.sequential("other", [archive, reader]);
workflow({
  name: "nests",
  uses: [steps, refund],
  async run(_input, ctx) {
    await ctx.run(refund);
    (await ctx.run(steps, "Go.")).total satisfies number;
    // @ts-expect-error: Property 'sum' does not exist on type '{ id: string; total: number; }'
    (await ctx.run(steps, "Go.")).sum;
    // @ts-expect-error: Add other to this workflow's uses
    await ctx.run(other, "Go.");
    // @ts-expect-error: Add reader to this workflow's uses
    await ctx.run(reader, "Go.");
  },
});

const Verdict = z.object({ status: z.enum(["paid", "held"]) });
const judge = agent({ name: "judge", outputSchema: Verdict });
const hold = step({ name: "hold", output: Verdict, run: (_state) => ({ status: "held" }) });
// @ts-expect-error: Type '"lost"' is not assignable
step({ name: "lose", output: Verdict, run: (_state) => ({ status: "lost" }) });
workflow({
  name: "in_a_plugin",
  output: Verdict,
  uses: [judge, hold],
  async run(_input, ctx) {
    [await ctx.run(judge, "Judge it."), await ctx.run(hold)] satisfies z.infer<typeof Verdict>[];
    // @ts-expect-error: Property 'verdict' does not exist on type
    (await ctx.run(judge, "Judge it.")).verdict;
    // @ts-expect-error: Add clerk to this workflow's uses
    await ctx.run(agent({ name: "clerk" }), "Go.");
    return { status: "paid" };
  },
});
