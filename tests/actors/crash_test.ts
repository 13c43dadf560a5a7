import assert from "node:assert/strict";
import * as fc from "fast-check";
import { idempotencyKeyOf } from "../../core/journal/keys.ts";
import { approveAll, cutAfter, entriesIn } from "../support/team.ts";
import { build, shapes } from "./generated_teams.ts";

const ROOMY = { limits: { maxSteps: 10_000 } };
const essence = ({ toolsUsed, ...result }) => ({
  ...result,
  toolsUsed: toolsUsed.toSorted(),
});
const countOf = (entries, type) => entries.filter((entry) => entry.type === type).length;

async function record(shape) {
  await using team = await build(shape, ROOMY);
  const result = await approveAll(
    team,
    await team.run(team.root, "go", { runId: "r" }).result,
  );
  assert.equal(result.status, "completed", result.error?.message);
  return { result, exported: await team.runs.export("r"), unsafe: team.unsafe };
}

Deno.test("a crash at any prefix of any team's journal resumes to the same result, and repeats nothing", async () => {
  let cuts = 0;
  await fc.assert(
    fc.asyncProperty(shapes, async (shape) => {
      const { result, exported, unsafe } = await record(shape);
      const entries = entriesIn(exported);
      fc.pre(entries.length <= 90);
      await using team = await build(shape, ROOMY);

      for (let length = 1; length < entries.length; length++, cuts++) {
        const kept = entries.slice(0, length);
        const keysOf = (type) =>
          kept.filter((entry) => entry.type === type).map(({ key }) => idempotencyKeyOf("r", key));
        const before = {
          requests: team.requests.length,
          unsafe: team.unsafe.length,
          effects: team.effects.length,
        };
        let doubts = 0;
        await team.runs.import(cutAfter(exported, length));
        const resumed = await approveAll(
          team,
          await team.resume("r").result,
          ({ kind, callId }) => doubts += +(kind === "in_doubt" && callId !== null),
        );

        assert.deepEqual(
          essence(resumed),
          essence(result),
          `after ${length} entries`,
        );
        assert.equal(
          team.requests.length - before.requests,
          result.usage.modelCalls - countOf(kept, "model.completed"),
        );
        const ran = team.unsafe.slice(before.unsafe);
        assert.deepEqual(
          ran.toSorted(),
          unsafe.filter((key) => !keysOf("action.completed").includes(key))
            .sort(),
        );
        assert.equal(
          ran.filter((key) => keysOf("action.started").includes(key)).length,
          doubts,
        );
        assert.ok(
          team.effects.slice(before.effects).every((key) => !keysOf("action.completed").includes(key)),
        );
        const record = entriesIn(await team.runs.export("r"));
        assert.equal(
          countOf(record, "step.started"),
          countOf(entries, "step.started"),
        );
        assert.equal(
          countOf(record, "step.completed"),
          countOf(entries, "step.completed"),
        );
        await team.runs.delete("r");
      }
    }),
    { seed: 20261225, numRuns: 30 },
  );
  assert.ok(cuts > 500, `only ${cuts} cuts were tried`);
});

Deno.test("any team's run replays with no model, tool or function called", async () => {
  await fc.assert(
    fc.asyncProperty(shapes, async (shape) => {
      const { result, exported } = await record(shape);
      await using team = await build(shape, ROOMY);
      assert.deepEqual(await team.replay(exported).result, result);
      assert.deepEqual([team.requests, team.unsafe, team.effects], [
        [],
        [],
        [],
      ]);
    }),
    { seed: 7, numRuns: 100 },
  );
});

Deno.test("a cancel after any event leaves nothing running, and the run resumes to the same answer", async () => {
  await fc.assert(
    fc.asyncProperty(shapes, fc.nat(40), async (shape, events) => {
      const { result } = await record(shape);
      await using team = await build(shape, ROOMY);
      const run = team.run(team.root, "go", {
        runId: "r",
        onEvent: () => events-- || run.cancel(),
      });
      await run.result;
      const resumed = await approveAll(team, await team.resume("r").result);
      assert.deepEqual([resumed.status, resumed.content, resumed.variables], [
        "completed",
        result.content,
        result.variables,
      ]);
    }),
    { seed: 11, numRuns: 150 },
  );
});

Deno.test("no run of any team takes more model calls than check allows", async () => {
  let bounded = 0;
  await fc.assert(
    fc.asyncProperty(
      shapes,
      fc.integer({ min: 1, max: 30 }),
      async (shape, maxSteps) => {
        await using team = await build(shape, { limits: { maxSteps } });
        const { errors, bounds } = await team.check();
        assert.deepEqual(errors, []);
        const { modelCalls, outputTokens } = bounds[team.root.definition.name] ?? { modelCalls: null };
        await approveAll(team, await team.run(team.root, "go").result);
        if (modelCalls === null) return;
        bounded++;
        assert.ok(
          team.requests.length <= modelCalls,
          `${team.requests.length} calls, bound ${modelCalls}`,
        );
        assert.ok(
          team.requests.reduce((sum, { maxTokens }) => sum + maxTokens, 0) <=
            outputTokens,
        );
      },
    ),
    { seed: 3, numRuns: 200 },
  );
  assert.ok(bounded > 80, `only ${bounded} teams had a bound`);
});
