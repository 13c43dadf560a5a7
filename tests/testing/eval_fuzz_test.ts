import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { evaluate } from "../../testing/mod.ts";
import { CRASH, damaged, mistyped } from "../support/damage.ts";
import { afterTool, probe, teamWith, tempFolder } from "../support/team.ts";

const EVAL = {
  run: "flow",
  allow: ["ping"],
  expect: ['status == "completed"'],
  tools: { pay: "paid" },
  cases: [{
    id: "one",
    message: "go",
    variables: { n: 1 },
    user: "ann",
    labels: { tenant: "acme" },
    tools: { pay: { ok: true } },
    answers: ["red"],
    signals: { carrier: { id: 1 } },
    expect: ['last.contains("done")', "calls.size() > 0"],
  }, { run: "clerk", message: "go", files: ["note.txt"], deny: ["pay"], answers: ["blue"] }],
};

async function shop() {
  const calls = [["pay"], ["ask_user", { question: "Which?" }]];
  const team = await teamWith((request) => afterTool(request) ? "done" : { calls });
  team.member("clerk", { tools: [probe("pay", { approval: true }), probe("ping"), "ask_user"] });
  team.wait("parcel", { signal: "carrier", timeout: "1d" });
  team.sequential("flow", ["clerk", "parcel"]);
  return team;
}

/** What an eval has to say: the failures of its cases, or its own mistakes. Any other error is thrown. */
async function complaintsOf(team, file) {
  const { cases, problems } = await evaluate(team, file).catch((error) => {
    assert.equal(error.code, "config_invalid", error.stack);
    return error;
  });
  return problems?.map(({ message }) => message) ?? cases.flatMap(({ failures }) => failures);
}

Deno.test("an eval with any values or typing slips runs, or is refused with its mistakes", async () => {
  await using folder = await tempFolder();
  await using team = await shop();
  const file = folder.file("evals.yaml");
  await writeFile(folder.file("note.txt"), "A note.");
  await writeFile(file, stringify(EVAL));
  assert.equal((await evaluate(team, file)).passed, 2);

  const likely = ["pay", "clerk", "true", "1 / 0", "note.txt", ".", { judge: "x" }, {
    scorer: "constructor",
  }];
  const texts = fc.oneof(
    damaged(EVAL, likely).map((data) => JSON.stringify(data)),
    mistyped(stringify(EVAL)),
  );
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      await writeFile(file, text);
      for (const complaint of await complaintsOf(team, file)) assert.doesNotMatch(complaint, CRASH);
    }),
    { seed: 21, numRuns: 150 },
  );
});

Deno.test("a case whose recording is damaged runs, fails or is refused, and never breaks the eval", async () => {
  await using folder = await tempFolder();
  await using team = await shop();
  const { runId } = await team.run("clerk", "go").result;
  const lines = (await team.runs.export(runId)).trim().split("\n").map((line) => JSON.parse(line));
  const recording = folder.file("run.jsonl");
  await fc.assert(
    fc.asyncProperty(damaged(lines), async (damage) => {
      await writeFile(recording, damage.map((line) => `${JSON.stringify(line)}\n`).join(""));
      await complaintsOf(team, { expect: ["true"], cases: [{ recording }] });
    }),
    { seed: 22, numRuns: 200 },
  );
});
