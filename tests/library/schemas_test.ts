import assert from "node:assert/strict";
import { createActor, createMachine, toPromise } from "xstate";
import { z } from "zod";
import { LLMProviderError, step } from "../../mod.ts";
import { callsThenDone, probe, says, teamWith, who } from "../support/team.ts";

const Verdict = z.object({ title: z.string(), tags: z.array(z.string()) });
const verdict = { title: "A late parcel", tags: ["very late", "post"] };

Deno.test("an input schema refuses a run's variables before anything is spent or recorded", async () => {
  const input_schema = { type: "object", properties: { order: { type: "integer" } }, required: ["order"] };
  await using troupe = await teamWith(says, {
    config: {
      agents: [{ name: "clerk", input_schema }, { name: "plain" }],
      workflows: [{ name: "flow", type: "sequential", steps: ["plain"], input_schema }],
    },
  });
  troupe.member("coded", { inputSchema: z.object({ order: z.int() }) });
  const names = ["clerk", "flow", "coded"];
  for (const name of names) {
    const refusal = { code: "config_invalid", message: new RegExp(`"${name}".*order`, "s") };
    await assert.rejects(troupe.run(name, "Go").result, refusal);
    await assert.rejects(troupe.queue.submit(name, "Go", { variables: { order: "7" } }), refusal);
  }
  assert.deepEqual([await troupe.runs.list(), troupe.requests], [[], []]);
  for (const name of names) await troupe.run(name, "Go", { variables: { order: 7 } }).text();
});

Deno.test("a step's schemas check its variables before it runs, and what it returns", async () => {
  const seen = [];
  const half = step({
    name: "half",
    readOnly: true,
    input: z.object({ n: z.number(), unit: z.string().default("kg") }),
    output: z.object({ half: z.int() }),
    run: ({ variables }) => (seen.push(variables), { half: variables.n / 2 }),
  });
  await using troupe = await teamWith([]);
  const run = (n) => troupe.run(half, "Go", { variables: { n } }).result;
  assert.match((await run("4")).error.message, /"half".*\bn\b/s);
  assert.deepEqual(seen, []);
  assert.deepEqual((await run(4)).variables, { n: 4, half: 2 });
  assert.deepEqual(seen, [{ n: 4, unit: "kg" }]);
  const { error, variables } = await run(3);
  assert.match(error.message, /"half".*half/s);
  assert.deepEqual(variables, { n: 3 });
});

Deno.test("an unsafe step that returned something wrong is not run again unasked", async () => {
  let charges = 0;
  const charge = step({
    name: "charge",
    output: z.object({ id: z.string() }),
    run: () => ({ id: ++charges }),
  });
  await using troupe = await teamWith([]);
  const { runId, status } = await troupe.run(troupe.sequential("sale", [charge]), "Go").result;
  assert.equal(status, "failed");
  assert.equal((await troupe.resume(runId).result).waiting[0].kind, "in_doubt");
  await assert.rejects(troupe.answer(runId, { value: { id: 1 } }).result, { code: "config_invalid" });
  assert.deepEqual([(await troupe.answer(runId, { value: { id: "1" } }).result).variables, charges], [{
    id: "1",
  }, 1]);
});

Deno.test("a workflow's output is its last step's, or what its own schema lets through", async () => {
  await using troupe = await teamWith((request) => who(request) === "judge" ? { json: verdict } : "words");
  const [judge, plain] = [troupe.member("judge", { outputSchema: Verdict }), troupe.member("plain")];
  assert.deepEqual(await troupe.run(troupe.sequential("last", [plain, judge]), "Go").output(), verdict);
  const outputSchema = z.object({ title: z.string() });
  const narrowed = troupe.sequential("narrowed", [judge], { outputSchema });
  assert.deepEqual(await troupe.run(narrowed, "Go").output(), { title: verdict.title });
  const wrong = troupe.sequential("wrong", [judge, plain], { outputSchema });
  await assert.rejects(troupe.run(wrong, "Go").output(), { code: "output_invalid" });
});

Deno.test("partials grow as the answer streams, and end with the checked output", async () => {
  await using troupe = await teamWith([`\`\`\`json\n${JSON.stringify(verdict)}\n\`\`\``]);
  const outputSchema = Verdict.extend({ urgent: z.boolean().default(false) });
  assert.deepEqual(
    await Array.fromAsync(troupe.run(troupe.member("judge", { outputSchema }), "Go").partials()),
    [
      { title: "A" },
      { title: "A late" },
      { title: verdict.title, tags: ["very"] },
      verdict,
      { ...verdict, urgent: false },
    ],
  );
});

Deno.test("partials start again for a mended answer, and leave out a callee's", async () => {
  const handOff = { calls: [["handoff_to_helper", { query: "Go" }]] };
  await using troupe = await teamWith([handOff, { json: { private: 1 } }, { json: { title: 7 } }, {
    json: verdict,
  }]);
  troupe.member("helper");
  const judge = troupe.member("judge", { outputSchema: Verdict, canCall: ["helper"] });
  const partials = await Array.fromAsync(troupe.run(judge, "Go").partials());
  assert.deepEqual([partials[0], partials[1], partials.at(-1)], [{ title: 7 }, { title: "A" }, verdict]);
});

Deno.test("partials throw where the run fails", async () => {
  await using troupe = await teamWith([new LLMProviderError("No.", { code: "provider_rejected" })]);
  const run = troupe.run(troupe.member("judge", { outputSchema: Verdict }), "Go");
  await assert.rejects(Array.fromAsync(run.partials()), { code: "provider_rejected" });
});

/** Invokes a step, and gives the events that it was sent as its output. */
const listener = (src, input) =>
  createMachine({
    context: () => ({ heard: [] }),
    initial: "working",
    states: {
      working: {
        invoke: { src, input, onDone: "done" },
        on: {
          "troupe.event": { actions: ({ context, event: { event } }) => context.heard.push(event.type) },
        },
      },
      done: { type: "final" },
    },
    output: ({ context }) => ({ heard: context.heard }),
  });

Deno.test("an invoked actor forwards the events that are named to its parent, and no others", async () => {
  await using troupe = await teamWith(callsThenDone(["look"], ["look"]));
  const clerk = troupe.member("clerk", { tools: [probe("look")] });
  const heard = async (forward) =>
    (await toPromise(createActor(listener(clerk, { message: "Go", forward })).start())).heard;
  assert.deepEqual(await heard(["tool.completed", "text.delta"]), [
    "tool.completed",
    "tool.completed",
    "text.delta",
  ]);
  assert.deepEqual(await heard(undefined), []);
});

Deno.test("a schedule whose variables do not fit the input schema is an error at load", async () => {
  const config = {
    agents: [{ name: "clerk", input_schema: { type: "object", required: ["order"] } }],
    schedules: [{ name: "nightly", cron: "0 2 * * *", run: "clerk" }],
  };
  await assert.rejects(teamWith([], { config }), /schedules\.0.*order/s);
});

Deno.test("a workflow's partials are those of its answer, and not of a step before it", async () => {
  await using troupe = await teamWith([{ json: { plan: "a b" } }, { json: verdict }]);
  const flow = troupe.sequential("flow", [
    troupe.member("planner", { outputSchema: z.object({ plan: z.string() }) }),
    troupe.member("judge", { outputSchema: Verdict }),
  ]);
  const partials = await Array.fromAsync(troupe.run(flow, "Go").partials());
  assert.deepEqual([partials[0], partials.at(-1)], [{ title: "A" }, verdict]);
});
