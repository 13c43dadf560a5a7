// Checked by `deno task check`, and never run. Each `@ts-expect-error` is something that must be refused.
import { setup } from "xstate";
import { z } from "zod";
import {
  createTroupe,
  effect,
  END,
  type Json,
  type Run,
  type Runnable,
  type RunResult,
  step,
  tool,
  type Troupe,
} from "../../mod.ts";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  actual: Actual,
  ...proof: Same<Actual, Expected> extends true ? [] : [never]
) => void;

const troupe = await createTroupe({ deps: ({ labels }) => ({ tenant: labels.tenant, limit: 5 }) });
const Verdict = z.object({ urgent: z.boolean(), tags: z.array(z.string()) });
const triage = troupe.agent({ name: "triage", outputSchema: Verdict });
const plain = troupe.agent({ name: "plain" });

// An agent's output follows its schema.
is<{ urgent: boolean; tags: string[] }>()(await troupe.run(triage, "go").output());
is<boolean>()((await troupe.run(triage, "go").result).output.urgent);
is<Json>()(await troupe.run(plain, "go").output());
is<Json>()(await troupe.run("triage", "go").output());
is<Json>()(await troupe.run(troupe.agent({ name: "json", outputSchema: { type: "object" } })).output());
// @ts-expect-error: there is no such field
(await troupe.run(triage, "go").output()).calm;
for await (const partial of troupe.run(triage, "go").partials()) is<boolean | undefined>()(partial.urgent);

// A workflow's output follows its last step, or its own schema.
is<boolean>()((await troupe.run(troupe.sequential("a", [plain, triage])).output()).urgent);
is<Json>()(await troupe.run(troupe.sequential("b", [triage, plain])).output());
is<number>()(
  (await troupe.run(troupe.parallel("c", [plain], { outputSchema: z.object({ n: z.number() }) })).output()).n,
);

// So does the output of an invoked actor.
setup({ actors: { triage } }).createMachine({
  invoke: {
    src: "triage",
    input: { message: "go", forward: ["tool.completed"] },
    onDone: { actions: ({ event }) => is<boolean>()(event.output.output.urgent) },
  },
});

// Programs that name no type argument still compile.
const loose: Runnable = triage;
const result: RunResult = await troupe.run(loose).result;
const team: Troupe = troupe;
const dated: RunResult = await troupe.run(team.agent({ name: "d", outputSchema: z.object({ at: z.date() }) }))
  .result;
console.log(result, dated);

// A step's schemas type its variables and its result.
const double = step({
  name: "double",
  input: z.object({ n: z.number() }),
  output: z.object({ m: z.number() }),
  run({ variables }) {
    // @ts-expect-error: there is no such variable
    variables.k;
    return { m: variables.n * 2 };
  },
});
troupe.sequential("d", [
  double,
  (state) => state.setVariable("a", 1),
  step({ name: "free", run: () => ({ a: 1 }) }),
]);
// @ts-expect-error: m is a number
step({ name: "wrong", output: z.object({ m: z.number() }), run: () => ({ m: "two" }) });

// A value of an interface type is JSON.
interface Order {
  id: number;
}
declare const order: Order;
troupe.run(plain, "go", { variables: order });
troupe.answer("run", { arguments: order });
troupe.answer("run", { value: order });
troupe.sequential("e", [(): Order => order]);

// A tool that is written in place has typed arguments and deps.
troupe.agent({
  name: "clerk",
  tools: [
    "calculator",
    {
      name: "refund",
      description: "Refunds.",
      parameters: z.object({ cents: z.number() }),
      enabled: ({ deps }) => deps.limit > 0,
      run(args, { deps }) {
        is<number>()(args.cents);
        is<string>()(deps.tenant);
        // @ts-expect-error: there is no such argument
        args.euros;
      },
    },
    {
      name: "untyped",
      description: "Takes anything.",
      parameters: { type: "object" },
      run: ({ anything }) => anything,
    },
    tool({
      name: "made",
      description: "Made before.",
      parameters: z.object({ a: z.string() }),
      run: ({ a }) => a.length,
    }),
  ],
});

// A router picks among its targets.
troupe.graph("f", {
  entry: "a",
  edges: [{ from: "a", to: ["b", "c"], route: ({ content }) => content ? "b" : END }],
});
troupe.graph("g", {
  entry: "a",
  edges: [{ from: "a", to: ["b"], route: ({ content }) => content }, { from: "b", to: END }],
});
troupe.graph("h", { entry: plain, edges: [{ from: plain, to: [triage], route: () => "triage" }] });
troupe.graph("i", {
  entry: "a",
  // @ts-expect-error: "d" is not among the targets
  edges: [{ from: "a", to: ["b", "c"], route: ({ content }) => content ? "b" : "d" }],
});

// What has been through the record is JSON, and its type says so.
const Invoice = z.object({
  due: z.coerce.date(),
  paid: z.date().optional(),
  lines: z.array(z.object({ at: z.date().nullable(), kind: z.enum(["a", "b"]) })),
});
type Recorded = { due: string; paid?: string; lines: { at: string | null; kind: "a" | "b" }[] };
const biller = troupe.agent({ name: "biller", outputSchema: Invoice });
is<Recorded>()(await troupe.run(biller).output());
is<Recorded>()(await troupe.run(troupe.sequential("j", [biller])).output());
is<Recorded>()(await troupe.run(troupe.parallel("k", [plain], { outputSchema: Invoice })).output());
is<string>()(await troupe.run(troupe.agent({ name: "when", outputSchema: z.coerce.date() })).output());
for await (const partial of troupe.run(biller).partials()) is<string | undefined>()(partial.due);
setup({ actors: { clock: effect("clock", () => ({ now: new Date() })) } }).createMachine({
  invoke: { src: "clock", onDone: { actions: ({ event }) => is<string>()(event.output.now) } },
});

// Any run is a run of something unknown.
export const runs: Run<unknown>[] = [troupe.run("plain"), troupe.resume("run"), troupe.run(triage)];
