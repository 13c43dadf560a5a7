import assert from "node:assert/strict";
import * as fc from "fast-check";
import { estimateInputTokens } from "../../../core/team/models.ts";
import { LLMProviderError, textOf } from "../../../mod.ts";
import { afterTool, lastText, probe, teamWith, textsOf } from "../../support/team.ts";

const isSummary = (request) => request.system.startsWith("You write faithful");
const offered = (request) => request.tools.map(({ name }) => name);
const textOfSize = (seed, size, letter = "x") => `<${seed}>${letter.repeat(size)}</${seed}>`;
const LONG = { maxIterations: 10_000 };
const MANY_STEPS = { limits: { maxSteps: 10_000 } };

/** A model that makes each list of calls in turn, and then reads every result and all arguments back, page by page. */
function reader(steps) {
  const read = new Map();
  const ids: string[] = [];
  let queue;
  let step = 0;
  const script = (request) => {
    if (isSummary(request)) return "The steps so far. ".repeat(2000);
    if (step < steps.length) return { calls: steps[step++] };
    if (!queue) {
      queue = ids.flatMap((call_id) => [{ call_id, arguments: false }, { call_id, arguments: true }]);
    } else {
      const [, page, next] = /^(.*?)(?:\n\[The next offset is (\d+), of \d+\.\])?$/s.exec(lastText(request))!;
      const key = `${queue[0].call_id} ${queue[0].arguments}`;
      read.set(key, (read.get(key) ?? "") + page);
      if (next) queue[0] = { ...queue[0], offset: Number(next) };
      else queue.shift();
    }
    return queue.length ? { calls: [["read_result", queue[0]]] } : "done";
  };
  const onEvent = (event) => event.type === "tool.started" && event.tool === "work" && ids.push(event.callId);
  return { script, onEvent, read, ids: () => ids };
}

Deno.test("whatever the results, arguments and limit, no request passes it, and all that was cut can be read back", async () => {
  const size = fc.oneof(fc.nat(100), fc.nat(6000), fc.nat(30_000));
  const call = fc.record({ result: size, argument: size, letter: fc.constantFrom("x", "x", "語") });
  const steps = fc.array(fc.array(call, { minLength: 1, maxLength: 4 }), { minLength: 1, maxLength: 4 });
  let cutRuns = 0;
  await fc.assert(
    fc.asyncProperty(steps, fc.integer({ min: 3000, max: 30_000 }), async (steps, maxTokens) => {
      const calls = steps.map((step) =>
        step.map((
          { result, argument, letter },
        ) => ["work", { result, letter, text: textOfSize("a", argument, letter) }])
      );
      const model = reader(calls);
      await using team = await teamWith(model.script, {
        limits: { maxSteps: 10_000, maxToolOutput: 20_000 },
      });
      const work = probe("work", {
        parameters: { type: "object" },
        run: ({ result, letter }) => textOfSize("r", result, letter),
      });
      const agent = team.member("a", { tools: [work], context: { maxTokens }, ...LONG });
      const run = team.run(agent, "The task.", { onEvent: model.onEvent });
      assert.equal(await run.text(), "done");
      for (const request of team.requests) {
        assert.ok(
          estimateInputTokens(request) <= maxTokens,
          `${estimateInputTokens(request)} of ${maxTokens}`,
        );
        if (!isSummary(request)) assert.equal(textsOf(request)[0], "The task.");
      }
      for (const [index, [, args]] of calls.flat().entries()) {
        assert.ok(
          model.read.get(`${model.ids()[index]} false`) === textOfSize("r", args.result, args.letter),
          "result",
        );
        assert.ok(model.read.get(`${model.ids()[index]} true`) === JSON.stringify(args), "arguments");
      }
      if (team.requests.some((request) => offered(request).includes("read_result"))) cutRuns++;
      await team.replay(await team.runs.export(run.id)).result;
    }),
    { seed: 18, numRuns: 25 },
  );
  assert.ok(cutRuns > 10);
});

Deno.test("a long task is summarised with its side effects, and keeps its task and its pinned results", async () => {
  let step = 0;
  await using team = await teamWith((request) => {
    if (isSummary(request)) return "Much was written.";
    return step++
      ? step > 150 ? "done" : { calls: [["write", { path: `file${step}` }]] }
      : { calls: [["skill"]] };
  }, MANY_STEPS);
  const tools = [
    probe("skill", { pinned: true, readOnly: true, run: () => "Always write in twelfths. ".repeat(40) }),
    probe("write", { parameters: { type: "object" }, run: () => "y".repeat(3000) }),
  ];
  await team.run(team.member("a", { tools, context: { maxTokens: 4000 }, ...LONG }), "Write the files.")
    .text();
  const last = textsOf(team.requests.at(-1));
  assert.equal(last[0], "Write the files.");
  assert.match(last[1], /skill returned to a\]\nAlways write in twelfths/);
  assert.match(
    last[2],
    /Much was written\.\n\nSide effects so far.*write \d+×.*\n- write \{"path":"file\d+"\}/,
  );
  assert.ok(
    team.requests.filter((request) => !isSummary(request)).slice(1).every((request) =>
      /twelfths/.test(textsOf(request).join())
    ),
  );
});

Deno.test("where no summary can be had, older steps go all the same", async () => {
  let step = 0;
  await using team = await teamWith((request) => {
    if (isSummary(request)) return new LLMProviderError("No.", { code: "provider_rejected" });
    return step++ > 80 ? "done" : { calls: [["write"]] };
  }, MANY_STEPS);
  const agent = team.member("a", {
    tools: [probe("write", { run: () => "y".repeat(3000) })],
    context: { maxTokens: 3000 },
    ...LONG,
  });
  assert.equal(await team.run(agent, "go").text(), "done");
  assert.ok(team.requests.every((request) => estimateInputTokens(request) <= 3000));
  assert.match(textsOf(team.requests.at(-1))[1], /could not be summarised.*Side effects so far/s);
});

Deno.test("a host that counts more tokens than the estimate corrects it", async () => {
  let step = 0;
  const counted = (request) => estimateInputTokens(request) * 2.5;
  await using team = await teamWith((request) => ({
    ...isSummary(request) ? { text: "So far." } : step++ > 30 ? { text: "done" } : { calls: [["digits"]] },
    usage: { inputTokens: counted(request) },
  }), MANY_STEPS);
  const agent = team.member("a", {
    tools: [probe("digits", { run: () => "12,5".repeat(1200) })],
    context: { maxTokens: 12_000 },
    ...LONG,
  });
  await team.run(agent, "go").text();
  assert.ok(Math.max(...team.requests.map(counted)) <= 12_000);
});

Deno.test("a declared window holds, and a host that refuses all the same gets a shorter request", async () => {
  const tools = [probe("dump", { run: () => "z".repeat(90_000) })];
  const script = (request) =>
    estimateInputTokens(request) > 4000
      ? new LLMProviderError("Too long.", { code: "provider_rejected", overflow: true })
      : afterTool(request) || isSummary(request)
      ? "done"
      : { calls: [["dump"]] };
  await using declared = await teamWith(script, { providers: { scripted: { windows: { model: 4000 } } } });
  assert.equal(await declared.run(declared.member("a", { tools }), "go").text(), "done");
  assert.equal(declared.requests.length, 2);
  await using unknown = await teamWith(script);
  assert.equal(await unknown.run(unknown.member("a", { tools }), "go").text(), "done");
  assert.ok(unknown.requests.length > 2);
});

Deno.test("a later turn of a session finds a pattern in what an earlier one cut", async () => {
  let id;
  await using team = await teamWith((request) => {
    if (afterTool(request)) return id ??= request.messages.at(-1).toolCallId, lastText(request).slice(-400);
    return { calls: [id ? ["read_result", { call_id: id, pattern: "FUSE|(" }] : ["log"]] };
  }, { limits: { maxToolOutput: 30_000 } });
  const log = probe("log", {
    run: () => `${"a line\n".repeat(9000)}the fuse is F-31\n${"a line\n".repeat(99)}`,
  });
  const agent = team.member("a", { tools: [log], context: { maxTokens: 4000 } });
  assert.match(await team.run(agent, "Read the log.", { session: "s" }).text(), /read_result with call_id/);
  assert.deepEqual(team.requests.map(offered), [["log"], ["log", "read_result"]]);
  assert.match(await team.run(agent, "Which fuse?", { session: "s" }).text(), /\[At offset 62884\].*F-31/s);
  assert.equal(log.calls.length, 1);
});

Deno.test("read_result names the calls that there are, and cannot read another user's run", async () => {
  await using team = await teamWith(
    (request) =>
      afterTool(request)
        ? textOf(request.messages.at(-1)!.content)
        : { calls: [JSON.parse(lastText(request))] },
    { limits: { maxToolOutput: 500 } },
  );
  const agent = team.member("a", { tools: [probe("log", { run: () => `${"a".repeat(600)} private` })] });
  await team.run(agent, '["log"]', { runId: "theirs", user: "u1", session: "s" }).text();
  const { transcript } = await team.sessions.get("s", { user: "u1" });
  const ask = (call_id) =>
    team.run(agent, JSON.stringify(["read_result", { call_id, pattern: "private" }]), {
      user: "u2",
      messages: transcript,
    }).text();
  assert.match(await ask(transcript[2].toolCallId), /It is not there/);
  assert.match(
    await ask("nope"),
    new RegExp(`There is no call "nope".*${transcript[2].toolCallId} \\(log\\)`),
  );
});

Deno.test("with tool_search an agent is offered find_tools, and then the tools that it has found", async () => {
  await using team = await teamWith([
    { calls: [["find_tools", { query: "zebra" }]] },
    { calls: [["find_tools", { query: "refund orders" }]] },
    { calls: [["refundOrder"]] },
    "done",
  ]);
  const refund = probe("refundOrder", { description: "Pays a customer back.", approval: true });
  const others = Array.from(
    { length: 300 },
    (_, n) => probe(`tool_${n}`, { description: n % 100 ? "Else." : "Lists orders." }),
  );
  const { runId, status } = await team.run(
    team.member("a", { tools: [...others, refund], toolSearch: true }),
    "go",
  ).result;
  assert.equal(status, "waiting");
  assert.equal(await team.answer(runId, { approved: true }).text(), "done");
  const found = ["find_tools", "refundOrder", "tool_0", "tool_100", "tool_200"];
  assert.deepEqual(team.requests.map(offered), [["find_tools"], ["find_tools"], found, found]);
  assert.match(lastText(team.requests[1]), /None of the 301 tools/);
  await team.replay(await team.runs.export(runId)).result;
});
