import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { OutcomeUnknownError } from "../../../mod.ts";
import { IN_CHECKOUT } from "../../support/checkout.ts";
import { until } from "../../support/cli.ts";
import { alive, direct, folder, pathOf, rough, team } from "./support.ts";

Deno.test("a server starts on first use, and runs share it", async () => {
  await using t = await team({ s: rough() });
  await t.troupe.check();
  assert.deepEqual(t.lines("pids"), []);
  const pids = await Promise.all(Array.from({ length: 20 }, () => t.call("s__pid")));
  assert.deepEqual([...new Set(pids)], t.lines("pids"));
});

Deno.test("a crash fails the call in flight, and the next call gets a new process", async () => {
  await using t = await team({ s: rough() });
  assert.match(await t.call("s__crash"), /"s" was lost .* outcome is unknown: it exited with code 1/);
  assert.equal(await t.call("s__pid"), t.lines("pids")[1]);
});

Deno.test("a call that hangs times out and is cancelled, and a server that still answers is kept", async () => {
  await using t = await team({ s: { ...rough(), timeoutMs: 100 } });
  assert.match(await t.call("s__hang"), /timed out after 100 ms/);
  await t.offered();
  assert.ok(t.lines("methods").includes("notifications/cancelled"));
  assert.equal(t.lines("pids").length, 1);
});

Deno.test("a server that has stopped answering is replaced", async () => {
  await using t = await team({ s: rough() });
  const run = t.start("s__freeze");
  await until("the call", () => t.lines("methods").includes("tools/call"));
  run.cancel();
  assert.equal((await run.result).status, "cancelled");
  assert.equal(await t.call("s__pid"), t.lines("pids")[1]);
  await until("the first process to end", () => !alive(t.lines("pids")[0]));
});

Deno.test("a server that does not start fails the run before the model is asked, and a resume goes on", async () => {
  using later = folder();
  const cwd = join(later.dir, "made-later");
  await using t = await team({ s: { ...rough(), cwd }, fine: rough() });
  assert.deepEqual((await t.troupe.check()).errors, []);
  const { status, error, runId } = await t.start("s__look").result;
  assert.deepEqual([status, error.code, t.script.requests], ["failed", "tool_unavailable", []]);
  assert.match(error.message, /"s" did not start: its folder/);
  mkdirSync(cwd);
  await until("the server to be tried again", async () => {
    return (await t.troupe.resume(runId).result).content === "look";
  });
});

Deno.test("an optional server that is missing, dies or hangs is named, and the others work", async () => {
  await using t = await team({
    missing: { command: "no-such-mcp-server --stdio", optional: true },
    homeless: { ...rough(), cwd: "/no/such/folder", optional: true },
    dies: { ...rough("dies"), optional: true },
    mute: { ...rough("mute"), timeoutMs: 1, optional: true },
    fine: rough(),
  });
  assert.equal(await t.call("fine__look"), "look");
  const said = t.warnings.join("\n");
  assert.match(said, /"missing" did not start: there is no program .* the rest as args/);
  assert.match(said, /"homeless" did not start: its folder \/no\/such\/folder does not exist/);
  assert.match(said, /"dies" did not start: it exited with code 3. It said: DATABASE_URL is not set$/m);
  assert.match(said, /"mute" did not start: it gave no answer in 5000 ms/);
  await t.offered();
  const handshakes = t.lines("methods").filter((method) => method === "initialize");
  assert.equal(handshakes.length, 2, "the next run does not wait for the mute one again");
  await until("all but one to end", () => t.lines("pids").filter(alive).length === 1);
});

Deno.test("closing ends a server behind a launcher, though it ignores SIGTERM", async () => {
  await using t = await team({ s: rough("launcher") });
  await t.call("s__pid");
  assert.equal(t.lines("pids").filter(alive).length, 2);
  await t.troupe.close();
  await until("both to end", () => !t.lines("pids").some(alive));
});

Deno.test("closing ends a server that is still starting", async () => {
  await using t = await team({ s: rough("mute") });
  const run = t.start("s__pid");
  await until("the handshake", () => t.lines("methods").length);
  await t.troupe.close();
  assert.equal((await run.result).status, "cancelled");
  assert.deepEqual(t.lines("pids").filter(alive), []);
});

for (const [then, how] of [["leave", "ends without closing"], ["stay", "is killed"]]) {
  Deno.test(`no server is left when the host ${how}`, async () => {
    using files = folder();
    const args = ["run", "-RWES", "--allow-run", ...IN_CHECKOUT, pathOf("host.ts")];
    const host = spawn(Deno.execPath(), [...args, files.dir, then], { stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(host, "exit");
    await once(host.stdout, "data");
    if (then === "stay") host.kill("SIGKILL");
    assert.deepEqual(await exited, then === "stay" ? [null, "SIGKILL"] : [0, null]);
    assert.equal(files.lines("pids").length, 2);
    await until("the servers to end", () => !files.lines("pids").some(alive));
  });
}

Deno.test("a legacy server starts once, even if it ignores the question of its revision", async () => {
  for (const mode of ["plain", "quiet"]) {
    await using s = direct({ ...rough(mode), timeoutMs: 5_000 });
    assert.deepEqual([await s.call("pid")], s.lines("pids"));
  }
});

Deno.test("a server that exits at that question starts again, and is spared it with protocol: legacy", async () => {
  for (const [protocol, starts] of [["auto", 2], ["legacy", 1]] as const) {
    await using s = direct({ ...rough("strict"), protocol });
    assert.equal(await s.call("look"), "look");
    assert.equal(s.lines("pids").length, starts);
  }
});

Deno.test("a crash leaves the outcome unknown, and only a call starts the server again", async () => {
  await using s = direct(rough());
  const tools = await s.list();
  await assert.rejects(s.call("crash"), OutcomeUnknownError);
  for (let count = 0; count < 20; count++) assert.equal(await s.list(), tools);
  assert.equal(s.lines("pids").length, 1);
  assert.equal(s.lines("methods").filter((method) => method === "tools/call").length, 1);
  assert.equal(await s.call("pid"), s.lines("pids")[1]);
  assert.equal(await s.list(), tools);
});

Deno.test("a server that does not start is not started for each listing", async () => {
  await using s = direct({ ...rough("dies"), protocol: "legacy" });
  for (let count = 0; count < 20; count++) await assert.rejects(s.list(), /DATABASE_URL/);
  assert.equal(s.lines("pids").length, 1);
});

Deno.test("a call that is given up on has an unknown outcome", async () => {
  await using s = direct(rough());
  const late = new AbortController();
  const failed = assert.rejects(s.call("hang", {}, { signal: late.signal }), OutcomeUnknownError);
  await until("the call", () => s.lines("methods").includes("tools/call"));
  late.abort(new Error("Too slow."));
  await failed;
});
