import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import { served } from "../../apps/server/support.ts";
import { Project } from "../../support/cli.ts";
import { newKey } from "../../support/keys.ts";
import { storeTest } from "../../support/stores.ts";
import { afterTool, lastText, pause, probe, teamWith, until, untilAborted } from "../../support/team.ts";

async function bank(options = {}) {
  const team = await teamWith((request) => {
    const said = lastText(request);
    return afterTool(request) || said === "hi"
      ? "done"
      : { calls: [[said, said === "ask_user" ? { question: "Why?" } : {}]] };
  }, options);
  const hang = probe("hang", { run: (_args, { signal }) => untilAborted(signal) });
  team.member("clerk", { tools: [probe("pay", { approval: true, undo() {} }), hang, "ask_user"] });
  const say = (runId, message, rest = {}) => team.run("clerk", message, { runId, ...rest }).result;
  async function leaveInDoubt(runId, rest = {}) {
    const ended = say(runId, "hang", rest);
    await until(() => hang.calls.splice(0).length);
    await team.cancel(runId);
    await ended;
  }
  return Object.assign(team, { say, leaveInDoubt });
}

const lines = ({ entries }) =>
  entries.map((each) => `${each.action} ${each.by} ${each.runId ?? each.run_id} ${each.tool}`);

Deno.test("the audit has each thing that was done once, with no content, and outlives its runs", async () => {
  await using team = await bank();
  for (const id of "abc") await team.say(id, "pay", { user: id, labels: { tenant: "acme" } });
  await team.answer("a", { approved: true, by: "ann" }).result;
  await assert.rejects(team.answer("a", { approved: false, by: "eve" }).result);
  await team.answer("b", { approved: false, reason: "quinoa", by: "bob" }).result;
  await team.queue.answer("c", { arguments: { note: "quinoa" } });
  await team.say("q", "ask_user");
  await team.answer("q", { value: "quinoa" }).result;
  await team.leaveInDoubt("d");
  await team.resume("d").result;
  await team.answer("d", { value: "quinoa", by: "dan" }).result;
  await team.queue.fork("b", { at: 1, by: "fay" });
  for (const _again of [1, 2]) await team.undo("a", { by: "uma" }).result;
  await team.runs.export("a", { by: "xia" });

  assert.deepEqual(lines(await team.audit({ status: "pending" })), ["edited null c pay"]);
  assert.equal(await team.runs.prune(new Date(Date.now() + 1000)), 4);
  const all = await team.audit();
  assert.deepEqual(lines(all), [
    "exported xia a null",
    "undid uma a null",
    "forked fay b null",
    "settled dan d hang",
    "edited null c pay",
    "denied bob b pay",
    "approved ann a pay",
  ]);
  assert.doesNotMatch(JSON.stringify(all), /quinoa/);
  const filters = { user: "a", labels: { tenant: "acme" }, limit: 2 };
  const { next } = await team.audit(filters);
  assert.deepEqual(await team.audit({ ...filters, after: next }), {
    entries: all.entries.slice(-1),
    next: null,
  });
  await assert.rejects(team.audit({ since: "lately" }), /ISO 8601/);
});

storeTest(
  "retention takes what has ended or is idle, and leaves what waits or is in doubt",
  async (store) => {
    await using team = await bank({ store, retention: "1ms", encryptionKeys: [newKey()] });
    await team.say("ended", "hi", { session: "idle" });
    await team.say("waits", "pay", { session: "waits" });
    await team.leaveInDoubt("doubt", { session: "doubt" });
    await team.say("later", "hi", { session: "doubt" });
    await team.say("last", "hi", { session: "oldest" });
    await pause(5);
    const stop = new AbortController();
    const worker = team.queue.work({ signal: stop.signal });
    const sessions = async () => (await team.sessions.list()).sessions.map(({ id }) => id);
    await until(async () => !(await sessions()).includes("idle"));
    stop.abort();
    await worker;
    assert.deepEqual((await team.runs.list()).map(({ runId }) => runId), ["doubt", "waits"]);
    assert.deepEqual([await sessions(), team.warnings], [["doubt", "waits"], []]);
  },
);

Deno.test("retention leaves what is younger, and must be a duration", async () => {
  await using team = await bank({ config: { retention: "1h" } });
  await team.say("young", "hi", { session: "s" });
  const stop = new AbortController();
  const worker = team.queue.work({ signal: stop.signal });
  await until(() => team.store.cursors.get("retention"));
  await pause(20);
  stop.abort();
  await worker;
  assert.deepEqual([(await team.runs.list()).length, (await team.sessions.list()).sessions.length], [1, 1]);
  await assert.rejects(createTroupe({ config: { retention: "30 days" } }), /retention.*Expected a duration/s);
  await assert.rejects(createTroupe({ retention: "soon" }), /retention.*Expected a duration/s);
});

Deno.test("over HTTP only operators audit and erase, and a tenant's only within it", async () => {
  const people = {
    root: { userId: "root", operator: true },
    boss: { userId: "boss", operator: true, labels: { tenant: "acme" } },
    ann: { userId: "ann", canApprove: true, labels: { tenant: "acme" } },
  };
  const authenticate = (request) => people[request.headers.get("x-who")];
  await using api = await served({ team: { plugins: [{ name: "login", authenticate }] } });
  async function as(who, path, body?) {
    const { status, body: reply } = await api.http(path, body, { headers: { "x-who": who } });
    return { ...typeof reply === "object" && reply, status };
  }
  for (const tenant of ["acme", "birch"]) {
    await api.troupe.run("clerk", "hi", { runId: tenant, user: "7", labels: { tenant } }).result;
    await as("root", `/runs/${tenant}/export`);
  }
  const { waiting } = await api.troupe.run("clerk", "pay", { runId: "p", labels: people.ann.labels }).result;
  await as("ann", `/runs/p/approvals/${waiting[0].id}`, { approved: true, by: "eve" });
  await as("boss", "/runs/acme/fork", { at: 1 });
  await as("root", "/runs/acme/undo", { by: "uma" });
  assert.deepEqual(lines(await as("boss", "/audit")), [
    "undid uma acme null",
    "forked boss acme null",
    "approved ann p pay",
    "exported root acme null",
  ]);
  assert.deepEqual(lines(await as("root", "/audit?action=exported&label=tenant:birch")), [
    "exported root birch null",
  ]);

  const refused = [
    await as("ann", "/audit"),
    await as("ann", "/erase", { user_id: "ann" }),
    await as("boss", "/audit?label=tenant:birch"),
    await as("boss", "/erase", { user_id: "7", labels: { tenant: "birch" } }),
    await as("boss", "/erase", { user_id: "7", labels: { tenant: "" } }),
    await as("boss", "/erase", {}),
    await as("root", "/erase", { user_id: "7" }),
  ];
  assert.deepEqual(refused.map(({ status }) => status), [403, 403, 403, 403, 403, 422, 422]);
  assert.equal((await as("boss", "/erase", { user_id: "7" })).runs, 2);
  assert.deepEqual((await api.troupe.runs.list()).map(({ runId }) => runId), ["p", "birch"]);
  assert.deepEqual(lines(await as("boss", "/audit?limit=1")), ["erased boss null null"]);
});

Deno.test("the commands sign what they do, and erase with only named permissions", async () => {
  await using project = new Project({ "agents.yaml": { agents: [{ name: "a", model: "local/rules" }] } });
  assert.match((await project.run("erase", "--user", "ann")).stderr, /no store here/);
  await project.run("run", "a", "hi", "--user", "ann", "--run-id", "r");
  project.write(".troupe/history", '"hi"\n');
  await project.run("runs", "export", "r", "--by", "xia");
  const erased = await project.run("erase", "--user", "ann");
  assert.equal(
    erased.stdout,
    "Erased runs: 1, sessions: 0, memories: 0. Cancelled first: 0.\n",
    erased.stderr,
  );
  assert.throws(() => project.read(".troupe/history"));
  const { stdout } = await project.run("audit", "--user", "ann");
  assert.match(stdout, /erased +[^- ].*\n.*exported +xia +r /);
});
