// Checked by `deno task check`, and never run. Each `@ts-expect-error` is something that must be refused.
import { z } from "zod";
import { type Client, createClient } from "../../library/client/mod.ts";
import { createTroupe, type Json, type Run, tool, workflow } from "../../mod.ts";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  actual: Actual,
  ...proof: Same<Actual, Expected> extends true ? [] : [never]
) => void;

const troupe = await createTroupe();
const triage = troupe.agent({ name: "triage", outputSchema: z.object({ urgent: z.boolean() }) });
const refund = workflow({
  name: "refund",
  input: z.object({ orderId: z.string(), note: z.string().default("") }),
  run: ({ orderId }) => Promise.resolve({ orderId, at: new Date() }),
});
const team = {
  troupe,
  triage,
  refund,
  helper: troupe.agent({ name: "plain" }),
  intake: troupe.sequential("intake", ["plain", triage]),
  count: troupe.workflow(workflow({ name: "count", run: () => Promise.resolve(7) })),
  guide: troupe.agent({ name: "guide", inputSchema: z.object({ town: z.string() }) }),
  tour: troupe.loop("tour", [triage], { inputSchema: z.object({ days: z.number().default(1) }) }),
  lookup: tool({ name: "lookup", description: "Looks up", run: () => "found" }),
};
const client = createClient<typeof team>({ url: "/team" });

// A name is that of an agent or a workflow, whatever it is exported as.
client.run("plain", "go");
// @ts-expect-error: that is the export's name
client.run("helper", "go");
// @ts-expect-error: a tool is not served
client.run("lookup", "go");

// The output is typed as in the library, and a Date is text by then.
is<Run<{ urgent: boolean }>>()(client.run("triage", "go"));
is<boolean>()((await client.run("intake").result).output.urgent);
is<Json>()(await client.run("plain", "go").output());
is<number>()(await client.run("count").output());
is<string>()((await client.run("refund", "", { variables: { orderId: "7" } }).output()).at);
for await (const partial of client.run("triage", "go").partials()) is<boolean | undefined>()(partial.urgent);
// @ts-expect-error: there is no such field
(await client.run("triage", "go").output()).calm;

// The variables follow the input's schema.
client.run("triage", "go", { variables: { any: 1 } });
await client.queue.submit("refund", "", { variables: { orderId: "7", note: "late" } });
// @ts-expect-error: the variables are required
client.run("refund");
// @ts-expect-error: the id is text
client.run("refund", "", { variables: { orderId: 7 } });
// @ts-expect-error: the same holds for the queue
await client.queue.submit("refund", "", { variables: {} });
client.run("guide", "go", { variables: { town: "Lund" } });
is<boolean>()((await client.run("tour", "go").output()).urgent);
// @ts-expect-error: an agent's schema counts too
client.run("guide", "go");
// @ts-expect-error: and so does a pattern's
client.run("tour", "go", { variables: { days: "two" } });
// @ts-expect-error: the server chooses the model
client.run("triage", "go", { model: "openai/gpt-5" });

// With no team's type, any name will do.
const untyped: Client = createClient({ url: "/team" });
is<Json>()(await untyped.run("anything", "go", { variables: { any: 1 } }).output());
is<Run>()(untyped.answer("id", { approved: true }));
is<number>()((await untyped.request<{ rows: number }>("GET", "/usage")).rows);
