import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import * as fc from "fast-check";
import { TroupeError } from "../../mod.ts";
import { assertReplays } from "../../testing/mod.ts";
import {
  afterTool,
  cutAfter,
  probe,
  teamWith,
  tempFolder,
  until,
  untilAborted,
  who,
} from "../support/team.ts";

async function newsroom(
  {
    prompt = "writer",
    description = "Reads.",
    when = "has(vars.read)",
    approval = false,
    script = undefined,
  } = {},
) {
  const team = await teamWith(
    script ??
      ((request) =>
        who(request) === "editor" || afterTool(request)
          ? "fine é"
          : { calls: [["read", { file_name: "a" }]] }),
  );
  const read = probe("read", {
    description,
    approval,
    run: (_args, { setVariable }) => setVariable("read", { snake_key: 1, camelKey: 2 }),
  });
  const writer = team.member("writer", { systemPrompt: prompt, tools: [read] });
  team.graph("news", { entry: writer, edges: [{ from: writer, to: team.member("editor"), when }] });
  return Object.assign(team, { read });
}

async function recorded(options = {}, runOptions = {}) {
  await using team = await newsroom(options);
  const result = await team.run("news", "go", runOptions).result;
  return { result, exported: await team.runs.export(result.runId) };
}

Deno.test("an export replays with nothing live, and users' own keys are never renamed", async () => {
  const { result, exported } = await recorded({}, { session: "s" });
  await using team = await newsroom();
  assert.deepEqual(await team.replay(exported).result, result);
  assert.deepEqual([team.requests, team.read.calls, await team.runs.list()], [[], [], []]);
  assert.deepEqual(result.variables, { read: { snake_key: 1, camelKey: 2 } });
});

Deno.test("a replay says whether the prompt, a tool or the route has changed", async () => {
  const { exported } = await recorded();
  for (
    const [change, message] of [[{ prompt: "poet" }, /writer.*its prompt/], [
      { description: "Skims." },
      /writer.*its tools/,
    ], [{ when: "false" }, /its route/]]
  ) {
    await using team = await newsroom(change);
    await assert.rejects(team.replay(exported).result, { code: "replay_divergence", message });
  }
});

Deno.test("a run that waited, failed, was cancelled or was cut short replays to the same end", async () => {
  for (const options of [{ approval: true }, { script: () => new Error("down") }]) {
    const { result, exported } = await recorded(options);
    await using team = await newsroom(options);
    assert.deepEqual(await team.replay(exported).result, result);
  }
  await using team = await newsroom({ script: (_request, signal) => untilAborted(signal) });
  const run = team.run("news", "go");
  await until(() => team.requests.length);
  await team.cancel(run.id);
  assert.equal((await team.replay(await team.runs.export(run.id)).result).status, "cancelled");
  assert.equal((await team.replay(cutAfter((await recorded()).exported, 5)).result).status, "pending");
});

Deno.test("an export that an editor or a Windows shell has saved reads like the clean one", async () => {
  const { result, exported } = await recorded();
  await using folder = await tempFolder();
  await using team = await newsroom();
  const crlf = `\uFEFF${exported.replaceAll("\n", "\r\n")}\r\n`;
  for (const [text, encoding] of [[crlf, "utf8"], [crlf, "utf16le"], [exported.trimEnd(), "utf8"]]) {
    await writeFile(folder.file("run.jsonl"), text, encoding);
    assert.deepEqual(await assertReplays(team, folder.file("run.jsonl")), result);
  }
});

Deno.test("an export that is cut anywhere, foreign or newer is refused", async () => {
  const { exported } = await recorded();
  await using team = await newsroom();
  for (let length = 0; length < exported.length - 1; length += 7) {
    await assert.rejects(team.runs.import(exported.slice(0, length)), /Cannot read the export/);
  }
  await assert.rejects(team.runs.import(exported.slice(0, exported.lastIndexOf("\n{"))), /cut off after/);
  await assert.rejects(team.runs.import('{"id": 1}'), /not the header/);
  await assert.rejects(team.runs.import(exported.replace('"version":3', '"version":4')), /newer.*Upgrade/);
  await assert.rejects(team.replay("").result, /Cannot read the export/);
  assert.deepEqual(await team.runs.list(), []);
});

Deno.test("whatever value of an export is damaged, a replay ends, and fails with one of Troupe's errors if at all", async () => {
  const lines = (await recorded({}, { session: "s" })).exported.trim().split("\n").map((line) =>
    JSON.parse(line)
  );
  const pathsIn = (
    value,
    path,
  ) => [
    path,
    ...Object(value) === value
      ? Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))
      : [],
  ];
  const damage = fc.constantFrom(undefined, null, 0, -1, "", "x", true, [], {}, [null]);
  await using team = await newsroom();
  let refused = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.noBias(fc.constantFrom(...pathsIn(lines, []).slice(1))),
      damage,
      async (path, value) => {
        const copy = structuredClone(lines);
        path.slice(0, -1).reduce((inner, key) => inner[key], copy)[path.at(-1)] = value;
        await team.replay(copy.map((line) => JSON.stringify(line)).join("\n")).result.catch((error) => {
          assert.ok(error instanceof TroupeError, error.stack);
          refused++;
        });
      },
    ),
    { seed: 5, numRuns: 1000 },
  );
  assert.ok(refused > 300, `only ${refused} were refused`);
  assert.deepEqual([team.requests, team.read.calls], [[], []]);
});
