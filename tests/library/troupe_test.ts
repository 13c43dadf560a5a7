import assert from "node:assert/strict";
import { checkConfig, createTroupe, LLMProviderError } from "../../mod.ts";
import { probe, says, teamWith, textsOf, until, untilAborted } from "../support/team.ts";

/** A provider whose first attempt streams and then starts over. */
const stumbling = {
  name: "stumbling",
  providers: [{
    name: "stumbling",
    stream(_request, stream) {
      stream.text("half");
      stream.retrying(new LLMProviderError("cut off"), 0);
      return Promise.resolve({
        text: "whole",
        toolCalls: [],
        stopReason: "end_turn",
        usage: { inputTokens: 1, outputTokens: 1, cachedTokens: 0 },
      });
    },
  }],
};

Deno.test("a config and code make one team, which lists with its defaults filled in", async () => {
  const config = {
    agents: [{
      name: "a",
      role: "Adds",
      model: { litellm_model: "local/rules", top_k: 3 },
      tools: "calculator",
    }],
  };
  await using troupe = await createTroupe({ config, env: {} });
  const line = troupe.sequential("line", [troupe.get("a")], { description: "One step." });
  assert.match(await troupe.run(line, "What is 6 * 7?").text(), /42/);
  assert.deepEqual(troupe.list(), [{
    type: "agent",
    name: "a",
    description: "Adds",
    systemPrompt: "You are a helpful AI assistant.",
    tools: ["calculator"],
    canCall: [],
    maxIterations: 10,
    model: {
      provider: "local",
      name: "rules",
      temperature: 0.7,
      topP: 1,
      topK: 3,
      maxTokens: 4096,
      extraParams: {},
    },
  }, { type: "sequential", name: "line", description: "One step.", steps: ["a"] }]);
  assert.match(await troupe.diagram("line"), /^flowchart|^stateDiagram/);
});

Deno.test("a wrong config is one error with every mistake, which checkConfig reports instead", async () => {
  const config = { agents: [{ name: "a", model: "local/rules", tools: ["calculater"], max_iterations: 0 }] };
  const error = await createTroupe({ config }).catch((error) => error);
  assert.deepEqual([error.code, error.problems.length], ["config_invalid", 2]);
  assert.deepEqual((await checkConfig({ config })).errors, error.problems);
  assert.match((await checkConfig({ config: "/no/such/agents.yaml" })).errors[0].file, /agents\.yaml/);
});

Deno.test("registries belong to one Troupe, and a name is taken once", async () => {
  await using first = await teamWith(says);
  await using second = await teamWith(says);
  first.tools.register(probe("pay"));
  assert.deepEqual([first.tools.has("pay"), second.tools.has("pay")], [true, false]);
  assert.throws(() => first.tools.register(probe("pay")), /name is taken/);
  assert.throws(() => first.tools.register({}), /no name/);
  assert.throws(() => first.tools.get("pey"), /"pay"/);

  const agent = first.member("a", { tools: ["pay"] });
  assert.throws(() => first.sequential("a", []), /"a"/);
  assert.equal(await first.run(agent, "go").text(), "a spoke");
  assert.deepEqual([first.tools.unregister("pay"), first.tools.unregister("pay")], [true, false]);
  await assert.rejects(first.run(agent, "go").result, /pay/);
  first.tools.clear();
  assert.deepEqual(first.tools.list(), []);
});

Deno.test("the default provider serves a model with no prefix", async () => {
  await using team = await teamWith(says);
  team.providers.setDefault("SCRIPTED");
  await team.run(team.member("a", { model: "bare" }), "go").text();
  assert.equal(team.requests[0].model, "bare");
  team.providers.resetDefault();
  assert.equal(team.providers.getDefault().name, "openai");
});

Deno.test("a run takes its own model and tools", async () => {
  await using team = await teamWith(says);
  await team.run(team.member("a"), "go", { model: "scripted/other", tools: ["echo", probe("pay")] }).text();
  assert.deepEqual([team.requests[0].model, team.requests[0].tools.map(({ name }) => name)], ["other", [
    "echo",
    "pay",
  ]]);
});

Deno.test("a run that is asked for wrongly is refused, and nothing is recorded", async () => {
  await using team = await teamWith(says, { defaultModel: undefined });
  team.member("a", { model: "scripted/model" });
  team.member("modelless");
  const cyclic = {};
  cyclic.self = cyclic;
  for (
    const [step, message, options, why] of [
      ["b", "go", {}, /"b"/],
      ["modelless", "go", {}, /--model/],
      ["a", 7, {}, /must be text/],
      ["a", "go", { runId: "a\nb" }, /run id/],
      ["a", "go", { session: "" }, /session id/],
      ["a", "go", { user: 5 }, /user id/],
      ["a", "go", { variables: cyclic }, /variables/],
      ["a", "go", { attachments: [{ type: "film" }] }, /attachment/],
      ["a", "go", { limits: { maxSteps: 0 } }, /max_steps/],
      ["a", "go", { model: "nobody/model" }, /nobody/],
      ["a", "go", { tools: ["ecko"] }, /"echo"/],
      ["a", "go", { messages: [{ role: "robot", content: "" }] }, /robot/],
    ]
  ) await assert.rejects(team.run(step, message, options).result, why);
  assert.deepEqual([await team.runs.list(), team.requests], [[], []]);
});

Deno.test("a model alone completes, asks for tools and streams", async () => {
  await using team = await teamWith(["whole", { calls: [["pay", { order: 1 }]] }, "one by one"]);
  const model = team.model("scripted/model");
  assert.equal(
    (await model.complete([{ role: "user", content: "hi" }], { system: "Be brief." })).text,
    "whole",
  );
  assert.deepEqual([team.requests[0].system, textsOf(team.requests[0])], ["Be brief.", ["hi"]]);
  const { toolCalls: [call] } = await model.complete("pay", { tools: [{ name: "pay" }] });
  assert.deepEqual([call.name, call.arguments, call.id.length], ["pay", { order: 1 }, 9]);
  assert.deepEqual(await Array.fromAsync(model.stream("count")), ["one ", "by ", "one"]);
  await assert.rejects(Array.fromAsync(model.stream("more")), /no reply/);
});

Deno.test("chunks never pass off void text as the answer", async () => {
  await using team = await teamWith(says, { plugins: [stumbling] });
  const run = team.run(team.member("a", { model: "stumbling/model" }), "go");
  await assert.rejects(Array.fromAsync(run.chunks()), { code: "stream_interrupted" });
  assert.equal(await run.text(), "whole");
});

Deno.test("a listener or a plugin that throws is a warning, and the run goes on", async () => {
  const fail = () => {
    throw new Error("oops");
  };
  await using team = await teamWith(says, { plugins: [{ name: "rude", onEvent: fail, dispose: fail }] });
  assert.equal(await team.run(team.member("a"), "go", { onEvent: fail }).text(), "a spoke");
  await team.close();
  assert.ok(team.warnings.length >= 2 && team.warnings.every((warning) => warning.includes("oops")));
});

Deno.test("closing cancels the runs under way, and refuses new ones", async () => {
  const team = await teamWith((_request, signal) => untilAborted(signal));
  const run = team.run(team.member("a"), "go");
  await until(() => team.requests.length);
  await team.close();
  assert.equal((await run.result).status, "cancelled");
  await assert.rejects(team.run("a", "go").result, /closed/);
});
