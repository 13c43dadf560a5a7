import assert from "node:assert/strict";
import { NotDoneError } from "../../../core/data/errors.ts";
import { END } from "../../../mod.ts";
import {
  afterTool,
  callsThenDone,
  lastText,
  pause,
  probe,
  says,
  teamWith,
  textsOf,
  until,
  untilAborted,
  who,
} from "../../support/team.ts";

const count = (state) => ({ n: (state.variables.n ?? 0) + 1 });
const failing = (name) => (request) => who(request) === name ? new Error(`${name} broke`) : says(request);
const askedBy = (team, name) => team.requests.find((request) => who(request) === name);

Deno.test("sequential: each agent sees the work before it as attributed context", async () => {
  await using team = await teamWith((request) =>
    who(request) === "a" ? callsThenDone(["read"])(request) : says(request)
  );
  const steps = [
    team.member("a", { tools: [probe("read")] }),
    team.member("b"),
    "b",
  ];
  const { content, stepCount } = await team.run(
    team.sequential("line", steps),
    "go",
  ).result;
  assert.deepEqual([content, stepCount], ["b spoke", 4]);
  assert.deepEqual(textsOf(team.requests[2]), [
    "go",
    "[a called read with {}]",
    "[read returned to a]\nread ran",
    "[a said]\ndone",
  ]);
  assert.ok(team.requests[2].messages.every(({ role }) => role === "user"));
  assert.deepEqual(textsOf(team.requests[3]).slice(-2), [
    "b spoke",
    "Continue.",
  ]);
});

Deno.test("sequential: a failure stops the line, keeps the State so far, and is retried by a resume", async () => {
  let broken = true;
  await using team = await teamWith(says);
  function flaky() {
    if (broken) throw new NotDoneError("no network");
  }
  const line = team.sequential("line", [
    team.member("a", { outputKey: "first" }),
    flaky,
    team.member("b"),
  ]);
  const failed = await team.run(line, "go").result;
  assert.deepEqual([failed.error.code, failed.variables, failed.content], [
    "step_failed",
    { first: "a spoke" },
    "a spoke",
  ]);
  assert.match(failed.error.message, /line > flaky.*no network/);
  broken = false;
  assert.equal(await team.resume(failed.runId).text(), "b spoke");
  assert.deepEqual(team.requests.map(who), ["a", "b"]);
});

Deno.test("a function can return a State with messages rewritten and variables removed", async () => {
  await using team = await teamWith(says);
  const tidy = (state) =>
    state.with({ messages: [], variables: { kept: 1 } }).addMessage({
      role: "user",
      content: "afresh",
    });
  const result = await team.run(
    team.sequential("line", [
      team.member("a", { outputKey: "gone" }),
      tidy,
      team.member("b"),
    ]),
    "go",
  ).result;
  assert.deepEqual([result.variables, textsOf(team.requests[1])], [
    { kept: 1 },
    ["afresh"],
  ]);
  assert.deepEqual(
    await team.replay(await team.runs.export(result.runId)).result,
    result,
  );
});

Deno.test("a function that returns what is not variables fails by name", async () => {
  await using team = await teamWith(says);
  const { error } = await team.run(function wrong() {
    return [1];
  }, "go").result;
  assert.match(error.message, /Variables must be an object/);
});

Deno.test("a workflow's tools reach all its agents", async () => {
  await using team = await teamWith(says);
  await team.run(
    team.sequential("outer", [
      team.parallel("inner", [team.member("a")], { tools: ["echo"] }),
    ], { tools: ["calculator"] }),
    "go",
  ).text();
  assert.deepEqual(team.requests[0].tools.map(({ name }) => name), [
    "calculator",
    "echo",
  ]);
});

for (
  const [order, expected] of [["timestamp", ["fast", "slow"]], ["declared", [
    "slow",
    "fast",
  ]]]
) {
  Deno.test(`parallel: messages merge in ${order} order, and the later declared variable wins`, async () => {
    const fastDone = Promise.withResolvers();
    await using team = await teamWith(async (request) => {
      if (who(request) === "slow") await fastDone.promise.then(() => pause(5));
      return says(request);
    });
    const both = team.parallel(
      "both",
      ["slow", "fast"].map((name) => team.member(name, { outputKey: "winner" })),
      { order },
    );
    const onEvent = ({ type }) => type === "step.completed" && fastDone.resolve();
    const { variables, stepCount } = await team.run(
      team.sequential("line", [both, team.member("judge")]),
      "go",
      { onEvent },
    ).result;
    assert.deepEqual([variables, stepCount], [{ winner: "fast spoke" }, 3]);
    assert.deepEqual(
      textsOf(askedBy(team, "judge")).slice(1),
      expected.map((name) => `[${name} said]\n${name} spoke`),
    );
  });
}

Deno.test("parallel: a failure waits for the others, and keeps their work", async () => {
  await using team = await teamWith((request) =>
    who(request) === "bad" ? new Error("bad broke") : pause(10).then(() => "fine")
  );
  const { status, error, variables, content } = await team.run(
    team.parallel("both", [
      team.member("bad"),
      team.member("good", { outputKey: "kept" }),
    ]),
    "go",
  ).result;
  assert.deepEqual([status, variables], ["failed", { kept: "fine" }]);
  assert.match(error.message, /bad broke/);
  assert.match(content, /good.*fine/s);
});

Deno.test("a cancel stops every branch at every depth", async () => {
  const signals = [];
  await using team = await teamWith((
    _request,
    signal,
  ) => (signals.push(signal), untilAborted(signal)));
  const a = team.member("a");
  const tree = team.parallel("all", [
    a,
    team.map("each", { over: "[1, 2]", run: a }),
    team.dag("plan", [{ name: "a" }]),
  ]);
  const run = team.run(team.sequential("line", [count, tree]), "go");
  await until(() => signals.length === 4);
  const { status, variables } = await team.cancel(run.id);
  assert.deepEqual([
    status,
    variables.n,
    signals.every(({ aborted }) => aborted),
  ], ["cancelled", 1, true]);
});

Deno.test("loop: until is tested after each pass, and says so where it never holds", async () => {
  await using team = await teamWith(says);
  const passes = async (name, options) => {
    const { variables, stopReason } = await team.run(
      team.loop(name, [count], { maxIterations: 4, ...options }),
      "go",
    ).result;
    return [variables.n, stopReason];
  };
  assert.deepEqual(await passes("cel", { until: "vars.n >= 2" }), [
    2,
    "end_turn",
  ]);
  assert.deepEqual(
    await passes("code", { until: () => Promise.resolve(true) }),
    [1, "end_turn"],
  );
  assert.deepEqual(await passes("counted"), [4, "end_turn"]);
  assert.deepEqual(await passes("never", { until: "false" }), [
    4,
    "max_iterations",
  ]);
});

Deno.test("a condition that cannot be evaluated fails the run, and names its place", async () => {
  await using team = await teamWith(says);
  for (
    const [name, until, why] of [
      ["missing", "vars.score > 1", /score.*has\(\)/s],
      ["odd", "vars.n", /not true or false/],
      ["thrown", () => null.x, /null/],
    ]
  ) {
    const { error, variables } = await team.run(
      team.loop(name, [count], { until }),
      "go",
    ).result;
    assert.deepEqual([error.code, variables], ["step_failed", { n: 1 }]);
    assert.match(error.message, new RegExp(`"${name}"`));
    assert.match(error.message, why);
  }
});

Deno.test("graph: the first edge that holds is taken, also back to its own node", async () => {
  await using team = await teamWith(says);
  const edges = [
    { from: count, to: count, when: "vars.n < 3" },
    {
      from: count,
      to: team.member("a"),
      when: (state) => state.input === "long",
    },
    { from: "a", to: END, when: "last == 'never'" },
    { from: "a", to: team.member("b") },
  ];
  const graph = team.graph("g", { entry: count, edges });
  const short = await team.run(graph, "short").result;
  assert.deepEqual([short.variables.n, short.stepCount], [3, 3]);
  assert.equal(await team.run(graph, "long").text(), "b spoke");
});

Deno.test("graph: a router picks a node or the end, and nothing else", async () => {
  await using team = await teamWith(says);
  const graph = team.graph("g", {
    entry: count,
    edges: [{
      from: count,
      to: [team.member("a")],
      route: ({ input }) => input || null,
    }],
  });
  assert.deepEqual(
    await Promise.all(
      ["a", END, ""].map((message) => team.run(graph, message).text()),
    ),
    ["a spoke", "", ""],
  );
  await assert.rejects(
    team.run(graph, "z").text(),
    /router after "count" in "g".*"z", which is none of a/,
  );
});

Deno.test("graph: a cycle with no way out ends at max_steps", async () => {
  await using team = await teamWith(says);
  const { error, variables } = await team.run(
    team.graph("g", { entry: count, edges: [{ from: count, to: count }] }),
    "go",
  ).result;
  assert.deepEqual([error.code, variables.n], ["max_steps", 100]);
});

Deno.test("dag: a step starts as soon as its needs are done, with their answers", async () => {
  const joined = Promise.withResolvers();
  await using team = await teamWith(async (request) => {
    if (who(request) === "slow") await joined.promise;
    if (who(request) === "after") joined.resolve();
    return says(request);
  });
  ["slow", "fast", "after", "filled", "built"].forEach((name) => team.member(name));
  const { steps } = await team.run(
    team.dag("plan", [
      { name: "slow" },
      { name: "first", run: "fast", tools: ["echo"] },
      { name: "after", needs: ["first"] },
      { name: "filled", needs: ["slow"], input: "{{ steps.slow.content }}!" },
      {
        name: "built",
        needs: ["after"],
        input: (state, steps) => `${state.input}: ${steps.after.content}`,
      },
    ]),
    "go",
  ).result;

  assert.match(
    lastText(askedBy(team, "after")),
    /^go\n\n.*first.*fast spoke$/s,
  );
  assert.deepEqual([
    textsOf(askedBy(team, "filled")),
    textsOf(askedBy(team, "built")),
  ], [["slow spoke!"], ["go: after spoke"]]);
  assert.deepEqual([
    askedBy(team, "fast").tools.length,
    askedBy(team, "after").tools.length,
  ], [1, 0]);
  assert.deepEqual(steps.first, {
    status: "completed",
    content: "fast spoke",
    output: null,
    error: null,
  });
});

Deno.test("dag: a failure skips its dependants alone", async () => {
  await using team = await teamWith(failing("bad"));
  ["bad", "good"].forEach((name) => team.member(name));
  const { status, steps } = await team.run(
    team.dag("plan", [
      { name: "bad" },
      { name: "behind", run: "good", needs: ["bad"] },
      { name: "good" },
      {
        name: "unasked",
        run: "good",
        input: () => Promise.reject(new Error("no input")),
      },
    ]),
    "go",
  ).result;
  assert.equal(status, "failed");
  assert.deepEqual(Object.values(steps).map(({ status }) => status), [
    "failed",
    "skipped",
    "completed",
    "failed",
  ]);
  assert.match(
    steps.unasked.error.message,
    /input of "unasked" in "plan".*no input/,
  );
});

Deno.test("dag: a step sees the variables of those that it needs, and the later step's win", async () => {
  await using team = await teamWith(says);
  const left = () => pause(5).then(() => ({ side: "left", left: 1 }));
  const right = () => ({ side: "right", right: 2 });
  const sum = ({ variables }) => ({ sum: variables.left + variables.right });
  const plan = team.dag("plan", [{ name: "l", run: left }, {
    name: "r",
    run: right,
  }, { name: "s", run: sum, needs: ["l", "r"] }]);
  assert.deepEqual((await team.run(plan, "go").result).variables, {
    side: "right",
    left: 1,
    right: 2,
    sum: 3,
  });
});

Deno.test("swarm: the receiver takes the conversation, and keeps it in a session", async () => {
  const transfers = { calls: [["transfer_to_billing"], ["transfer_to_sales"]] };
  await using team = await teamWith((request) =>
    who(request) === "triage" && !afterTool(request) ? transfers : says(request)
  );
  const desk = team.swarm(
    "desk",
    ["triage", "billing", "sales"].map((name) => team.member(name)),
  );
  assert.equal(
    await team.run(desk, "my bill", { session: "s" }).text(),
    "billing spoke",
  );
  assert.equal(
    await team.run(desk, "and?", { session: "s" }).text(),
    "billing spoke",
  );
  assert.deepEqual(team.requests.map(who), ["triage", "billing", "billing"]);
  assert.deepEqual(team.requests[1].tools.map(({ name }) => name), [
    "transfer_to_triage",
    "transfer_to_sales",
  ]);
  assert.equal(textsOf(team.requests[1])[0], "my bill");
});

Deno.test("map: results keep their order, within the concurrency, and each element has its own steps", async () => {
  let [inFlight, most] = [0, 0];
  await using team = await teamWith(async (request) => {
    most = Math.max(most, ++inFlight);
    await pause(10 - lastText(request));
    inFlight--;
    return request.system;
  }, { limits: { maxSteps: 2 } });
  const run = team.agent({ name: "a", systemPrompt: "item {{ vars.item }}" });
  const each = team.map("each", {
    over: "vars.list",
    run,
    concurrency: 2,
    outputKey: "all",
  });
  const { variables } = await team.run(each, "go", {
    variables: { list: [1, 2, 3, 4, 5] },
  }).result;
  assert.deepEqual([variables.all, most], [[
    "item 1",
    "item 2",
    "item 3",
    "item 4",
    "item 5",
  ], 2]);
  assert.deepEqual(
    (await team.run(each, "go", { variables: { list: [] } }).result).variables
      .all,
    [],
  );
});

Deno.test("map: too many elements, or no list, fail before any starts", async () => {
  await using team = await teamWith(says);
  const each = team.map("each", {
    over: ({ variables }) => variables.list,
    run: team.member("a"),
    maxItems: 2,
  });
  await assert.rejects(
    team.run(each, "go", { variables: { list: [1, 2, 3] } }).text(),
    /"each".*max_items/s,
  );
  await assert.rejects(
    team.run(each, "go", { variables: { list: "abc" } }).text(),
    /"each".*list/s,
  );
  assert.deepEqual(team.requests, []);
});

Deno.test("map: a resume after an element's failure does only what is left", async () => {
  let broken = true;
  await using team = await teamWith((request) =>
    broken && lastText(request) === "b" ? new Error("b broke") : lastText(request)
  );
  const failed = await team.run(
    team.map("each", {
      over: "['a', 'b', 'c']",
      run: team.member("m"),
      outputKey: "all",
    }),
    "go",
  ).result;
  assert.match(failed.error.message, /b broke/);
  broken = false;
  assert.deepEqual((await team.resume(failed.runId).result).variables.all, [
    "a",
    "b",
    "c",
  ]);
  assert.deepEqual(team.requests.map(lastText).sort(), ["a", "b", "b", "c"]);
});

Deno.test("a mistake in code is reported before anything runs", async () => {
  await using team = await teamWith(says);
  team.member("writer");
  const wrong = [
    [team.sequential("typo", ["writer", "writr"]), /typo.*"writr".*"writer"/s],
    [team.sequential("itself", ["writer", "itself"]), /itself/],
    [
      team.dag("knot", [{ name: "a", run: "writer", needs: ["b"] }, {
        name: "b",
        run: "writer",
        needs: ["a"],
      }]),
      /knot.*cycle/is,
    ],
    [team.loop("broken", ["writer"], { until: "vars.n >" }), /broken.*until/s],
  ];
  for (const [workflow, message] of wrong) {
    await assert.rejects(team.run(workflow, "go").result, {
      code: "config_invalid",
      message,
    });
  }
  assert.deepEqual([team.requests, await team.runs.list()], [[], []]);
});
