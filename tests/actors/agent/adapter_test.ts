import assert from "node:assert/strict";
import { probe, says, teamWith, textsOf } from "../../support/team.ts";

const withAdapter = (run) =>
  teamWith(says, {
    plugins: [{ name: "other", adapters: [{ name: "Other", run }] }],
  });
const TOKENS = { inputTokens: 3, outputTokens: 2, cachedTokens: 0 };

Deno.test("an adapter's agent calls its tools, streams, counts its tokens and takes part in a workflow", async () => {
  let executions = 0;
  await using team = await withAdapter(
    async ({ system, messages, tools, text, model }) => {
      executions++;
      text("piece");
      const heard = [
        system,
        model.name,
        messages[0].content,
        await tools[0].call({}),
      ];
      return { text: heard.join(), usage: [TOKENS, TOKENS] };
    },
  );
  const note = probe("note", {
    run: (_args, { setVariable }) => (setVariable("noted", true), "noted"),
  });
  const both = team.sequential("both", [
    team.member("guest", {
      adapter: "other",
      tools: [note],
      outputKey: "said",
    }),
    team.member("host"),
  ]);
  const run = team.run(both, "go");
  const events = await Array.fromAsync(run);
  const result = await run.result;

  assert.deepEqual(result.variables, {
    noted: true,
    said: "guest,model,go,noted",
  });
  assert.deepEqual([
    result.usage.modelCalls,
    result.usage.inputTokens,
    result.toolsUsed,
  ], [3, 16, ["note"]]);
  assert.equal(events.find(({ type }) => type === "text.delta").text, "piece");
  assert.match(textsOf(team.requests[0])[1], /^\[guest said\]/);
  assert.deepEqual(
    await team.replay(await team.runs.export(run.id)).result,
    result,
  );
  assert.equal(executions, 1);
});

Deno.test("an adapter cannot run a call that needs a person, or one with wrong arguments", async () => {
  await using team = await withAdapter(async ({ tools }) => ({
    text: (await Promise.all(tools.map((each) => each.call({})))).join("|"),
  }));
  const tools = [
    probe("pay", { approval: true }),
    probe("strict", { parameters: { type: "object", required: ["order"] } }),
  ];
  assert.match(
    await team.run(team.member("a", { adapter: "other", tools }), "go").text(),
    /^Error: .*\|Error: .*order/s,
  );
  assert.deepEqual(tools.flatMap(({ calls }) => calls), []);
});

Deno.test("an adapter that throws, or answers with no text, fails the run by name", async () => {
  await using team = await withAdapter(({ messages }) =>
    messages[0].content === "throw" ? Promise.reject(new Error("boom")) : {}
  );
  const agent = team.member("a", { adapter: "other" });
  for (const message of ["throw", "nothing"]) {
    const { error } = await team.run(agent, message).result;
    assert.equal(error.code, "adapter_failed");
    assert.match(error.message, /Other/);
  }
});

Deno.test("an adapter's answer is held to the agent's schema", async () => {
  await using team = await withAdapter(({ messages }) => ({
    text: messages[0].content,
  }));
  const agent = team.member("a", {
    adapter: "other",
    outputSchema: { type: "array" },
  });
  assert.deepEqual((await team.run(agent, "[1]").result).output, [1]);
  assert.equal(
    (await team.run(agent, "{}").result).error.code,
    "output_invalid",
  );
});
