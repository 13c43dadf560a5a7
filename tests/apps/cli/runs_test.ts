import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { chmodSync, readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { Project, until } from "../../support/cli.ts";
import { openDesk, refunding, stall } from "./desk.ts";

Deno.test("a waiting run prints the commands that answer it, and each answer counts once", async () => {
  await using desk = await openDesk(refunding("1", "2"));
  const { project } = desk;
  const waiting = await project.run("run", "clerk", "Hello", "--run-id", "r1", "--store", "own.db");
  assert.deepEqual([waiting.code, waiting.stdout, desk.refunds()], [3, "", []]);
  const [approve, , , deny] = [...waiting.stderr.matchAll(/^ {2}troupe (.*?)( \[.*)?$/gm)]
    .map(([, line]) => line.split(" ").map((word) => word.replace(/^'|'$/g, "")));
  const approved = waiting.stderr.match(/order: "(\d)"/)![1];

  assert.equal((await project.json(...approve)).exit, 3);
  const again = await project.json(...approve);
  assert.deepEqual([again.exit, again.error.code], [1, "conflict"]);
  const denied = await project.run(...deny, "--reason", "too late", "--by", "auditor");
  assert.deepEqual([denied.code, desk.refunds()], [0, [approved]]);
  assert.match(denied.stdout, /too late/);
  assert.match(
    (await project.run("runs", "show", "r1", "--store", "own.db")).stdout,
    /denied by auditor: too late/,
  );
});

Deno.test("cancel reaches a run in another process, and resume finishes it", async () => {
  await using desk = await openDesk(({ n }) => n ? "Whole." : stall("Half"));
  const { project } = desk;
  const running = project.start(["run", "clerk", "Hello", "--run-id", "r1"]);
  await until("the request", () => desk.model.requests.length);
  assert.equal((await project.run("cancel", "r1")).code, 0);
  assert.equal((await running.ended).code, 130);
  const { code, stdout } = await project.run("resume", "r1");
  assert.deepEqual([code, stdout], [0, "Whole.\n"]);
});

Deno.test("a run that met a limit goes on with a higher one", async () => {
  await using desk = await openDesk(({ n }) => `Reply ${n}.`);
  const failed = await desk.project.json("run", "pair", "Hello", "--limit", "max_steps=1");
  assert.deepEqual([failed.exit, failed.error.code], [1, "max_steps"]);
  const resumed = await desk.project.json("resume", failed.run_id, "--limit", "max_steps=5");
  assert.deepEqual([resumed.exit, resumed.content], [0, "Reply 1."]);
});

Deno.test("a trace adds up tokens and cost, and its numbers are where a fork can start", async () => {
  await using desk = await openDesk(
    ({ n }) => n ? `Reply ${n}.` : { calls: [["handoff_to_editor", { query: "Help" }]] },
    { can_call: ["editor"] },
  );
  await desk.project.run("run", "clerk", "Hello", "--run-id", "r1");
  const { stdout } = await desk.project.run("runs", "show", "r1");
  assert.match(
    stdout,
    /clerk .* 300 +30 +\$0\.0600\n.*├ mock\/m.*\n.*├ asks editor · Help .* 100 +10 +\$0\.0200\n.*│ └ editor/,
  );
  const [, seq] = stdout.match(/(\d+) +├ asks editor/)!;
  const fork = await desk.project.json("fork", "r1", "--at", seq, "--run-id", "r2");
  assert.deepEqual([fork.run_id, fork.content, desk.model.requests.length], ["r2", "Reply 3.", 4]);
});

Deno.test("an export replays without a model until the prompt changes, and imports into another store", async () => {
  await using desk = await openDesk(() => "Done \x9b.");
  const { project } = desk;
  await project.run("run", "clerk", "Hello", "--run-id", "r1");
  const { stdout: exported } = await project.run("runs", "export", "r1");
  // As PowerShell saves what is redirected.
  project.write("run.jsonl", Buffer.from(`\ufeff${exported.replaceAll("\n", "\r\n")}`, "utf16le"));
  assert.equal((await project.json("replay", "run.jsonl")).content, "Done \x9b.");
  desk.configure({ system_prompt: "Changed." });
  const diverged = await project.json("replay", "run.jsonl");
  assert.deepEqual([diverged.exit, diverged.error.code, desk.model.requests.length], [
    1,
    "replay_divergence",
    1,
  ]);

  await using elsewhere = new Project();
  assert.equal((await elsewhere.start(["runs", "import", "-"], { stdin: exported }).ended).stdout, "r1\n");
  assert.match((await elsewhere.run("runs", "list")).stdout, /r1 +clerk +completed/);
});

Deno.test("prune removes only the runs that ended before the age", async () => {
  await using desk = await openDesk((request) => request.n ? "Done." : refunding("1")(request));
  const { project } = desk;
  await project.run("run", "clerk", "Hello", "--run-id", "waits");
  await project.run("run", "clerk", "Hello", "--run-id", "done");
  assert.equal((await project.json("runs", "prune")).removed, 0);
  assert.equal((await project.json("runs", "prune", "--older-than", "0s")).removed, 1);
  const { runs } = await project.json("runs", "list");
  assert.deepEqual(runs.map(({ run_id }: { run_id: string }) => run_id), ["waits"]);
});

Deno.test("looking for a run where there is no store exits with 1, and writes nothing", async () => {
  await using project = new Project();
  assert.deepEqual((await project.json("runs", "list", "--store", "typo.db")).runs, []);
  const { exit, error } = await project.json("runs", "show", "nope");
  assert.deepEqual([exit, error.code, readdirSync(project.dir)], [1, "not_found", []]);
});

Deno.test("runs, sessions and usage go by user, label and time", async () => {
  await using desk = await openDesk(() => "Done.");
  const { project } = desk;
  const acme = ["--label", "tenant=acme", "--label", "planName=a=b"];
  await project.run(
    "run",
    "clerk",
    "First\x07",
    "--run-id",
    "r1",
    "--user",
    "ada",
    "--session",
    "s1",
    ...acme,
  );
  await project.run("run", "pair", "Second", "--run-id", "r2", "--user", "bo", "--session", "s2");
  project.write("in.jsonl", '{"message": "Third"}');
  await project.run("batch", "clerk", "in.jsonl", "--out", "out.jsonl", "--label", "tenant=birch");
  const messages = async (...flags: string[]) =>
    (await project.json("runs", "list", ...flags)).runs.map(({ message }: { message: string }) => message[0])
      .join("");
  const filters = [["--user", "bo"], acme, ["--label", "tenant=birch"], ["--since", "1h"], [
    "--until",
    "2020-01-31",
  ]];
  assert.deepEqual(await Promise.all(filters.map((flags) => messages(...flags))), ["S", "F", "T", "TSF", ""]);
  assert.match((await project.run("runs", "list")).stdout, /r1 .* user ada · .*tenant=acme.* · "First"/);

  const page = await project.run("sessions", "list", "--limit", "1");
  assert.match(page.stdout, /s2 +bo .* r2\n$/);
  const after = page.stderr.match(/--after '?(.*?)'?\n/)![1];
  assert.match((await project.run("sessions", "list", "--after", after)).stdout, /RUN\ns1 +ada .* r1\n$/);

  assert.match(
    (await project.run("usage", "--by", "labels.tenant")).stdout,
    /acme +1 +100 +10 +\$0\.0200\nbirch .*\n\(none\) +2 /,
  );
  assert.deepEqual((await project.json("usage", "--since", "2999-01-01")).rows, []);
  const wrong = [["usage", "--by", "colour"], ["runs", "list", "--since", "2030-02-30"], [
    "usage",
    "--since",
    "7",
  ]];
  assert.deepEqual(await Promise.all(wrong.map(async (args) => (await project.run(...args)).code)), [
    2,
    2,
    2,
  ]);
});

Deno.test("a fork asks before it repeats a call, and shows its parent", async () => {
  await using desk = await openDesk(({ results }) => results.length ? "Done." : { calls: [["look_up", {}]] });
  await desk.project.run("run", "clerk", "Hello", "--run-id", "r1");
  assert.match(
    (await desk.project.run("fork", "r1", "--at", "1", "--run-id", "r2")).stderr,
    /wants to run look_up\n.*has been run already\. Its result: "found undefined"/,
  );
  assert.match((await desk.project.run("runs", "show", "r2")).stdout, /› Hello\n.* · fork of r1 at 1\n/);
});

Deno.test("an export that is too long is refused by its size, without being read", async () => {
  await using desk = await openDesk(() => "Done.");
  const path = join(desk.project.dir, "huge.jsonl");
  desk.project.write("huge.jsonl", "");
  truncateSync(path, 2 ** 30);
  chmodSync(path, 0);
  for (const command of [["replay"], ["runs", "import"]]) {
    const { code, stderr } = await desk.project.run(...command, "huge.jsonl");
    assert.deepEqual([code, stderr], [1, "error: Cannot read the export: it is over 256 MiB.\n"]);
  }
});

Deno.test("failed runs are resumed together, seen in the queue, and cancelled together", async () => {
  await using desk = await openDesk(() => ({ status: 401 }));
  const { project } = desk;
  await project.run("run", "clerk", "Hello", "--run-id", "r1", "--label", "tenant=acme");
  const resumed = await project.run("runs", "resume", "--code", "provider_auth");
  assert.deepEqual([resumed.code, resumed.stdout], [0, "r1\n"]);
  assert.match(
    (await project.run("queue")).stdout,
    /^1 pending \(the oldest for \d+s\).*\nacme +1 +0 +0 .*No worker/s,
  );
  assert.equal((await project.json("runs", "cancel")).exit, 2);
  assert.deepEqual(await project.json("runs", "cancel", "--label", "tenant=acme"), {
    run_ids: ["r1"],
    exit: 0,
  });
});
