import assert from "node:assert/strict";
import { says, teamWith, untilAborted } from "../../support/team.ts";

const WIDE = 3000;

Deno.test("thousands of steps can run side by side", async () => {
  await using team = await teamWith(says, { limits: { maxSteps: WIDE } });
  const rest = () => {};
  const nodes = Array.from({ length: WIDE }, (_, index) => ({ name: `n${index}`, run: rest }));
  for (const wide of [team.parallel("branches", Array(WIDE).fill(rest)), team.dag("nodes", nodes)]) {
    const { status, stepCount } = await team.run(wide).result;
    assert.deepEqual([status, stepCount], ["completed", WIDE]);
  }
});

Deno.test("workflows nest 200 deep, and deeper ones are refused before they run", async () => {
  await using team = await teamWith(says);
  let step = team.member("a");
  for (let level = 0; level < 200; level++) {
    step = level % 2 ? team.parallel(`w${level}`, [step]) : team.dag(`w${level}`, [{ name: "s", run: step }]);
  }
  assert.match(await team.run(step, "go").text(), /a spoke$/);
  await assert.rejects(team.run(team.sequential("deeper", [step])).result, /deeper: .*over 200 levels/);
});

Deno.test("a DAG's variables reach every dependant and the result, whichever ends first", async () => {
  await using team = await teamWith(says);
  const { variables, steps } = await team.run(team.dag("diamond", [
    { name: "top", run: () => ({ n: 1 }) },
    { name: "left", needs: ["top"], run: (state) => ({ left: state.variables.n + 1 }) },
    {
      name: "right",
      needs: ["top", "left"],
      run: (state) => ({ right: state.variables.n + state.variables.left }),
    },
    { name: "broken", needs: ["right"], run: team.member("a"), input: "{{ vars.n + 'text' }}" },
  ])).result;
  assert.deepEqual(variables, { n: 1, left: 2, right: 3 });
  assert.match(steps.broken.error.message, /the input of "broken" in "diamond"/);
});

Deno.test("provide replaces a branch, and a cancel reaches every branch", async () => {
  await using team = await teamWith(says);
  const both = team.parallel("both", [team.member("a"), team.member("b")]);
  assert.match(await team.run(both.provide({ actors: { b: team.member("c") } }), "go").text(), /c spoke$/);

  const signals = [];
  function hang(_state, { signal }) {
    if (signals.push(signal) === 2) run.cancel();
    return untilAborted(signal);
  }
  const run = team.run(team.parallel("stuck", [hang, hang]));
  assert.equal((await run.result).status, "cancelled");
  assert.deepEqual(signals.map(({ aborted }) => aborted), [true, true]);
});
