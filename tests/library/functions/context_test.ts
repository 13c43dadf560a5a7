import assert from "node:assert/strict";
import { z } from "zod";
import { step } from "../../../mod.ts";
import { ago, DAY, HOUR } from "../../support/clock.ts";
import { lastText, pause, probe, textsOf, until, who } from "../../support/team.ts";
import { ANY, code, codeOf, kinds, NUMBER, outcome, restarting, withFunction } from "./support.ts";

Deno.test("a function takes the run's variables as its schema parses them, once, and returns its output", async () => {
  let drawn = 0;
  const input = z.object({ n: z.coerce.number(), reference: z.number().default(() => ++drawn) });
  const seen = [];
  const site = withFunction([], async (given, ctx) => {
    seen.push(given);
    await ctx.waitFor("go");
    return { twice: given.n * 2, at: new Date(0) };
  }, { input });
  await site.run("r", { variables: { n: "21" } });
  assert.deepEqual(outcome(await site.signal("go")), { twice: 42, at: "1970-01-01T00:00:00.000Z" });
  assert.deepEqual(seen.at(-1), seen[0]);
  await assert.rejects(site.run("bad", { variables: { n: "many" } }), /n/);
});

Deno.test("what a function returns must be JSON, and fit its output", async () => {
  const output = z.object({ paid: z.number().default(0) });
  const site = withFunction([], ({ gives }) => Promise.resolve(gives), { output });
  assert.deepEqual(outcome(await site.run("a", { variables: { gives: {} } })), { paid: 0 });
  assert.match((await site.run("b", { variables: { gives: { paid: "x" } } })).error.message, /paid/);
  assert.match((await withFunction([], () => Promise.resolve(1n)).run()).error.message, /what "w" returns/);
  assert.equal(outcome(await withFunction([], async () => {}).run()), null);
});

Deno.test("run gives an agent a fresh conversation, and gives its output or else its text", async () => {
  const site = restarting((team) => {
    const reader = team.member("reader", { outputSchema: z.object({ total: z.number() }) });
    team.member("writer", { systemPrompt: "writer\n{{ vars.tone }}" });
    code(team, "w", [reader, "writer"], async (_input, ctx) => {
      const read = await ctx.run(reader, "invoice");
      await ctx.waitFor("go");
      return [
        read,
        await ctx.run("writer", "one", { variables: { tone: "dry" } }),
        await ctx.run(reader, "two"),
      ];
    });
  }, { script: (request) => who(request) === "reader" ? { json: { total: 7 } } : request.system });
  await site.run();
  assert.deepEqual(outcome(await site.signal("go")), [{ total: 7 }, "writer\ndry", { total: 7 }]);
  assert.deepEqual(site.requests.map(textsOf), [["invoice"], ["one"], ["two"]]);
});

Deno.test("run gives what a tool, a step or a workflow returned, live and from the record", async () => {
  const echo = probe("give", { parameters: ANY, run: ({ value }) => value });
  const double = step({ name: "double", run: ({ variables: { n } }) => ({ n: n * 2, same: 1 }) });
  const values = [{ a: [1] }, [1, "x"], "12", "", 12, 0, false, null, '{"a":1}'];
  const seen = [];
  const site = restarting((team) => {
    team.sequential("twice", [double, double]);
    code(team, "inner", [], ({ n }) => Promise.resolve(n > 0));
    code(team, "w", [echo, double, "twice", "inner"], async (_input, ctx) => {
      const got = [];
      for (const value of values) got.push(await ctx.run(echo, { value }));
      got.push(await ctx.run(double, { n: 0, same: 1 }), await ctx.run("twice", { n: 1 }));
      seen.push([...got, await ctx.run("inner", { n: 0 })]);
      await ctx.waitFor("go");
    });
  });
  await site.run();
  assert.equal((await site.signal("go")).status, "completed");
  const expected = [...values, { n: 0, same: 1 }, { n: 4, same: 1 }, false];
  assert.deepEqual([seen[0], seen.at(-1), echo.calls.length], [expected, expected, values.length]);
});

Deno.test("a tool's result reaches a function whole, however long it is", async () => {
  const rows = Array.from({ length: 200 }, (_, index) => `row ${index}`);
  const tools = [probe("list", { run: () => rows }), probe("text", { run: () => rows.join() })];
  const site = withFunction(tools, (_input, ctx) => Promise.all(tools.map((tool) => ctx.run(tool))));
  assert.deepEqual(outcome(await site.run("r", { limits: { maxToolOutput: 100 } })), [rows, rows.join()]);
});

Deno.test("a function that changes what it was given does not change the record", async () => {
  const list = probe("list", { run: () => [3, 1, 2] });
  const site = withFunction([list], async (input, ctx) => {
    const [fromTool, fromStep] = [await ctx.run(list), await ctx.step("more", () => [5, 4])];
    fromTool.sort().push(9);
    fromStep.sort().push(9);
    input.lines.push(9);
    await ctx.waitFor("go");
    return [fromTool, fromStep, input.lines];
  });
  assert.equal(outcome(await site.run("r", { variables: { lines: [1] } })), "waiting");
  assert.deepEqual(outcome(await site.signal("go")), [[1, 2, 3, 9], [4, 5, 9], [1, 9]]);
});

Deno.test("a step runs once, gives JSON, and takes its retries and its time limit", async () => {
  const keys = [];
  const site = withFunction([], async (_input, ctx) => {
    const made = await ctx.step("make", ({ idempotencyKey }) => {
      if (keys.push(idempotencyKey) === 1) throw new Error("Not yet.");
      return { at: new Date(0) };
    }, { retries: 1 });
    const late = await ctx.step("slow", () => new Promise(() => {}), { timeoutMs: 5, readOnly: true })
      .catch((error) => error.message);
    await ctx.waitFor("go");
    return [made, late];
  });
  await site.run();
  const [made, late] = outcome(await site.signal("go"));
  assert.deepEqual([made, keys], [{ at: "1970-01-01T00:00:00.000Z" }, [keys[0], keys[0]]]);
  assert.match(late, /5 ms/);
});

Deno.test("a step that was cut short is in doubt, unless its options say that it is safe", async () => {
  for (const [options, ends] of [[{}, "waiting"], [{ idempotent: true }, 2], [{ readOnly: true }, 2]]) {
    let count = 0;
    const work = () => ++count > 1 ? count : new Promise(() => {});
    const site = withFunction([], (_input, ctx) => ctx.step("charge", work, options));
    await site.use(async (team) => {
      team.run("w", "go", { runId: "r" });
      await until(() => count);
    });
    const result = await site.resume();
    assert.equal(outcome(result), ends);
    if (ends !== "waiting") continue;
    assert.deepEqual([kinds(result), outcome(await site.answer({ value: 7 })), count], [["in_doubt"], 7, 1]);
  }
});

Deno.test("map keeps the order and its concurrency, and each element has its own max_steps", async () => {
  let [running, most, calls] = [0, 0, 0];
  const site = withFunction(
    [],
    async (_input, ctx) => {
      const results = await ctx.map([9, 1, 5, 2, 0], async (ms, ctx) => {
        await ctx.step("work", async () => {
          most = Math.max(most, ++running);
          await pause(ms);
          running--;
        });
        return await ctx.step("count", () => (calls++, ms));
      }, { concurrency: 2 });
      await ctx.waitFor("go");
      return [results, await ctx.map([], assert.fail), await ctx.map(new Set([1, 2]), (n) => n + 1)];
    },
    {},
    { limits: { maxSteps: 2 } },
  );
  await site.run();
  assert.deepEqual([outcome(await site.signal("go")), most, calls], [[[9, 1, 5, 2, 0], [], [2, 3]], 2, 5]);
});

Deno.test("elements of a map wait side by side, and go on in the order of their answers", async () => {
  const site = withFunction(
    [],
    (_input, ctx) => ctx.map([["a", "b"], ["c"]], (row, ctx) => ctx.map(row, (cell, ctx) => ctx.ask(cell))),
  );
  let result = await site.run();
  assert.equal(result.waiting.length, 3);
  while (result.waiting.length) {
    const { id, question } = result.waiting.at(-1);
    result = await site.answer({ id, value: `${question}!` });
  }
  assert.deepEqual(outcome(result), [["a!", "b!"], ["c!"]]);
});

Deno.test("an element may use the ctx of the function around it", async () => {
  const site = withFunction([], async (_input, ctx) => {
    const got = await ctx.map([4, 1, 2], async (ms) => {
      await ctx.step("slow", () => pause(ms));
      return await ctx.step("give", () => ms);
    }, { concurrency: 2 });
    await ctx.waitFor("go");
    return got;
  });
  await site.run();
  assert.deepEqual(outcome(await site.signal("go")), [4, 1, 2]);
});

Deno.test("a failed element starts no more, and is thrown at the map", async () => {
  const begun = [];
  const each = (n, ctx) => ctx.step("work", () => (begun.push(n), assert.notEqual(n, 2, "It is two.")));
  const site = withFunction([], async (_input, ctx) => {
    const caught = await ctx.map([1, 2, 3], each, { concurrency: 1 }).catch((error) => error.message);
    await ctx.waitFor("go");
    return caught;
  });
  await site.run();
  assert.match(outcome(await site.signal("go")), /It is two/);
  assert.deepEqual(begun, [1, 2]);
});

Deno.test("a concurrency that is no whole number from 1 up is refused", async () => {
  for (const concurrency of [NaN, "many", 0]) {
    const site = withFunction([], (_input, ctx) => ctx.map([1, 2], (n) => n, { concurrency }));
    assert.match(String((await site.run()).error?.message), /concurrency/, String(concurrency));
  }
});

Deno.test("a short sleep keeps the process, and a long one is a timer", async () => {
  const site = withFunction([], async (_input, ctx) => {
    const before = ctx.now();
    await ctx.sleep("5ms");
    await ctx.sleep("1h");
    return ctx.now() - before;
  });
  assert.deepEqual([kinds(await site.run("early")), kinds(await site.resume("early"))], [["timer"], [
    "timer",
  ]]);
  await ago(2 * HOUR, () => site.run());
  assert.ok(outcome(await site.resume()) >= 2 * HOUR);
});

Deno.test("waitFor gives a payload that fits, and its timeout can be caught", async () => {
  const site = withFunction(
    [],
    (_input, ctx) => ctx.waitFor("paid", { schema: z.coerce.number(), timeout: "1d" }).catch(codeOf),
  );
  await site.run();
  await assert.rejects(site.signal("paid", "lots"), /does not fit/);
  assert.equal(outcome(await site.signal("paid", "12")), 12);
  await ago(2 * DAY, () => site.run("late"));
  assert.equal(outcome(await site.resume("late")), "wait_timeout");
});

Deno.test("ask shows its question, takes only an answer that fits, and throws where there is none", async () => {
  const site = withFunction([], async (_input, ctx) => {
    const colour = await ctx.ask("Which?", { choices: ["red", "blue"] });
    return [
      colour,
      await ctx.ask("How many?", { schema: NUMBER, timeout: "1d", of: "approver" }).catch(codeOf),
    ];
  });
  const [first] = (await site.run()).waiting;
  assert.deepEqual([first.question, first.choices, first.of], ["Which?", ["red", "blue"], undefined]);
  const [second] = (await site.answer({ value: "green" })).waiting;
  assert.deepEqual([second.schema, second.of], [NUMBER, "approver"]);
  await assert.rejects(site.answer({ value: "lots" }), /fit/);
  assert.deepEqual(outcome(await site.answer({ value: 0 })), ["green", 0]);

  await site.run("declined");
  assert.match((await site.answer({ approved: false, reason: "Busy." }, "declined")).error.message, /Busy/);
  await ago(2 * DAY, () => site.run("late").then(() => site.answer({ value: "red" }, "late")));
  assert.deepEqual(outcome(await site.resume("late")), ["red", "wait_timeout"]);
});

Deno.test("a wait in a config asks a question, and keeps the answer in a variable", async () => {
  const ask = {
    type: "wait",
    question: "Pay {{ vars.sum }}?",
    schema: NUMBER,
    of: "approver",
    output_key: "pays",
  };
  const config = {
    agents: [{ name: "a", system_prompt: "Pay {{ vars.pays }}" }],
    workflows: [{ name: "ask", ...ask }, { name: "w", type: "sequential", steps: ["ask", "a"] }],
  };
  const site = restarting(() => {}, { config });
  const [{ kind, question, of }] = (await site.run("r", { variables: { sum: 9 } })).waiting;
  assert.deepEqual([kind, question, of], ["question", "Pay 9?", "approver"]);
  await assert.rejects(site.answer({ value: "all" }), /fit/);
  assert.deepEqual([(await site.answer({ value: 5 })).variables.pays, site.requests[0].system], [5, "Pay 5"]);
  for (const [more, message] of [[{ signal: "s" }, /not both/], [{ key: "k" }, /Only a wait for a signal/]]) {
    const workflows = [{ name: "ask", ...ask, ...more }];
    await assert.rejects(restarting(() => {}, { config: { ...config, workflows } }).open(), message);
  }
});

Deno.test("the next message of a session does not answer a question for an approver", async () => {
  const site = withFunction([], ({ of }, ctx) => ctx.ask("Pay?", { of }));
  const reply = (session) => site.use((team) => team.run("w", "yes", { session, user: "ann" }).result);
  for (const who of ["user", "approver"]) {
    await site.run(who, { session: who, user: "ann", variables: { of: who } });
  }
  assert.equal(outcome(await reply("user")), "yes");
  await assert.rejects(reply("approver"));
  assert.equal((await site.get("approver")).status, "waiting");
});

Deno.test("now and random are the same in every replay, and differ between runs", async () => {
  const seen = [];
  const site = withFunction([], async (_input, ctx) => {
    const draw = (ctx) => [ctx.now(), ctx.random(), ctx.random()];
    const first = draw(ctx);
    const inside = await ctx.map(
      [6, 1],
      (ms, ctx) => ctx.step("slow", () => pause(ms)).then(() => draw(ctx)),
    );
    seen.push([first, ...inside, draw(ctx)]);
    await ctx.waitFor("go");
  });
  await site.run();
  await site.signal("go");
  assert.deepEqual(seen.at(-1), seen[0]);
  await site.run("other");
  const numbers = [seen[0], seen.at(-1)].flat().flatMap(([, ...drawn]) => drawn);
  assert.ok(new Set(numbers).size === 16 && numbers.every((n) => n >= 0 && n < 1), String(numbers));
  assert.ok(Math.abs(seen[0][0][0] - Date.now()) < HOUR);
});

Deno.test("random is spread evenly", async () => {
  const site = withFunction([], (_input, ctx) => {
    const tenths = Array(10).fill(0);
    for (let count = 0; count < 5000; count++) tenths[Math.floor(ctx.random() * 10)]++;
    return Promise.resolve(tenths);
  });
  const tenths = outcome(await site.run());
  assert.ok(tenths.every((count) => count > 350 && count < 650), String(tenths));
});

Deno.test("patched is false only in a run that passed the line before it existed", async () => {
  let isDeployed = false;
  const site = withFunction([], async (_input, ctx) => {
    await ctx.waitFor("one");
    const way = isDeployed && ctx.patched("check") ? await ctx.step("check", () => "new") : "old";
    await ctx.waitFor("two");
    await ctx.waitFor("three");
    return [way, ctx.patched("check")];
  });
  for (const id of ["before", "past"]) await site.run(id);
  await site.signal("one", null, "past");
  isDeployed = true;
  await site.run("fresh");
  for (const id of ["before", "fresh"]) await site.signal("one", null, id);
  for (const [id, isNew] of [["before", true], ["past", false], ["fresh", true]]) {
    await site.signal("two", null, id);
    assert.deepEqual(outcome(await site.signal("three", null, id)), [isNew ? "new" : "old", isNew], id);
  }
});

Deno.test("patched in a map is decided for each element, as some may have passed the line", async () => {
  let isDeployed = false;
  const site = withFunction([], (_input, ctx) =>
    ctx.map(["a", "b"], async (name, ctx) => {
      await ctx.waitFor(name);
      return isDeployed && ctx.patched("p") ? ctx.step("new", () => "new") : ctx.step("old", () => "old");
    }));
  await site.run();
  await site.signal("a");
  isDeployed = true;
  assert.deepEqual(outcome(await site.signal("b")), ["old", "new"]);
});

Deno.test("a misuse of ctx stops the run, says what is wrong, and runs no catch", async () => {
  const [pay, wipe] = [probe("pay"), probe("wipe")];
  for (
    const [misuse, message] of [
      [(ctx) => ctx.run(wipe), /"wipe", which is not among its uses/],
      [(ctx) => ctx.run("other", "go"), /"other", which is not among its uses/],
      [(ctx) => ctx.start("other", "go"), /"other", which is not among its uses/],
      [(ctx) => ctx.run("a", { text: "go" }), /give it a message/],
      [(ctx) => ctx.start("a", { text: "go" }), /give it a message/],
      [(ctx) => ctx.start(pay), /Call a tool with ctx.run/],
      [(ctx) => ctx.run("a", "go", { varaibles: {} }), /varaibles/],
      [(ctx) => ctx.step("no/good", () => {}), /ctx.step/],
      [(ctx) => ctx.step("s", () => {}, { safe: true }), /safe/],
      [(ctx) => ctx.sleep("soon"), /soon/],
      [(ctx) => ctx.ask("Q?", { of: "aprover" }), /aprover/],
      [(ctx) => ctx.map(7, () => {}), /ctx.map/],
    ]
  ) {
    const site = restarting((team) => {
      for (const name of ["a", "other"]) team.member(name);
      code(team, "w", [pay, "a"], (_input, ctx) => misuse(ctx).catch(() => "caught"));
    }, { script: lastText });
    assert.match(String((await site.run()).error?.message), message, String(misuse));
    assert.deepEqual([wipe.calls, site.requests], [[], []]);
  }
});
