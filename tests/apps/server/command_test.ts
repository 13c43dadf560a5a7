import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { Project, until } from "../../support/cli.ts";
import { startModelServer } from "../../support/model_server.ts";
import { clientOf, statusOf, textIn } from "./support.ts";

const configFor = ({ url }, ...names: string[]) => ({
  providers: { mock: { base_url: url, api: "chat" } },
  agents: names.map((name) => ({ name, model: "mock/m" })),
});

async function start(project: Project, flags: string[] = [], key?: string) {
  const started = project.start(["serve", "--port", "0", ...flags]);
  const { seen } = started;
  const url = await until(() => seen.stderr, () => /Serving on (\S+)/.exec(seen.stderr)?.[1]) as string;
  // After `child.kill`, Deno reports the signal in place of the exit code.
  const stop = () => process.kill(started.child.pid!, "SIGTERM");
  return { ...await clientOf(url, key), ...started, url, stop };
}

/** A model that holds back its answer to "slow" until it is released. */
async function heldModel() {
  const { promise, resolve: release } = Promise.withResolvers<string>();
  return { ...await startModelServer(({ raw }) => raw.includes("slow") ? promise : "Quick."), release };
}

Deno.test("a reload serves the new config, lets runs end on the old, and survives a broken edit", async () => {
  await using model = await heldModel();
  await using project = new Project({
    "agents.yaml": "agents: [",
    ".env": "RELOAD=True\r\nTROUPE_API_KEY=open-sesame\r\n",
  });
  const { http, stream, submit, seen, url } = await start(project, ["--store", "memory"], "open-sesame");
  const names = async () => String((await http("/agents")).body.map?.(({ name }) => name));
  const broken = await http("/agents");
  assert.deepEqual([
    broken.status,
    (await http("/health")).status,
    await statusOf(`${url}/agents`, {}),
  ], [503, 200, 401]);
  assert.match(broken.body.detail, /agents\.yaml:1/);

  project.write("agents.yaml", configFor(model, "a"));
  await until("the first config", async () => await names() === "a");
  const foreground = http("/agents/a/execute", { message: "slow" });
  const events = await stream(`/runs/${await submit("a", "slow")}/events`);
  await until("both requests", () => model.requests.length === 2);
  project.write("agents.yaml", configFor(model, "a", "b"));
  await until("the second config", async () => await names() === "a,b");
  assert.deepEqual((await http("/status")).body, { config_error: null });
  model.release("At last.");
  assert.equal((await foreground).body.response, "At last.");
  assert.equal((await events.read()).at(-1).data.result.content, "At last.");
  assert.equal(model.requests.length, 2);

  project.write("agents.yaml", { agents: [{ name: "c", tools: ["nothing"] }] });
  await until("the complaint", () => seen.stderr.includes("the last good one stays"));
  assert.match((await http("/status")).body.config_error, /last good one stays[^]*nothing/);
  assert.equal(textIn(await (await stream("/agents/b/execute/stream", { message: "hi" })).read()), "Quick.");
  assert.equal((await http("/runs")).body.runs.length, 3);
});

Deno.test("SIGTERM takes no new work, lets a run end, and exits with 0", async () => {
  await using model = await heldModel();
  await using project = new Project({ "agents.yaml": configFor(model, "a") });
  const { http, stop, ended, url } = await start(project, ["--grace", "600"]);
  const asked = http("/agents/a/execute", { message: "slow" });
  await until("the request", () => model.requests.length);
  stop();
  await until("the port to close", () => statusOf(`${url}/health`, {}).then(() => false, () => true));
  model.release("Drained.");
  assert.deepEqual([(await asked).body.response, (await ended).code], ["Drained.", 0]);
});

Deno.test("past its grace a stream is told, and background runs outlive both a stop and a kill", async () => {
  await using model = await heldModel();
  await using project = new Project({ "agents.yaml": configFor(model, "a") });
  const first = await start(project, ["--grace", "0"]);
  const id = await first.submit("a", "slow");
  const foreground = await first.stream("/agents/a/execute/stream", { message: "slow" });
  const following = await first.stream(`/runs/${id}/events`);
  await until("both requests", () => model.requests.length === 2);
  first.stop();
  assert.equal((await foreground.read()).at(-1).data.code, "cancelled");
  assert.equal((await following.read())[0].event, "run.started");
  assert.equal((await first.ended).code, 0);

  const second = await start(project);
  await until("the run to be taken up", () => model.requests.length === 3);
  second.child.kill("SIGKILL");
  await second.ended;
  model.release("Survived.");
  assert.equal((await (await start(project)).reaches(id, "completed")).content, "Survived.");
});

Deno.test("requests are logged in JSON from info, with no key, query or body", async () => {
  await using model = await heldModel();
  await using project = new Project({ "agents.yaml": configFor(model, "a") });
  for (const level of [[], ["--log-level", "WARNING"]]) {
    const { http, stop, ended } = await start(project, ["--api-key", "open-sesame", ...level], "open-sesame");
    await http("/agents/a/execute?token=private", { message: "private" });
    stop();
    const { stderr, stdout } = await ended;
    const lines = stderr.split("\n").filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
    assert.equal(
      lines.some(({ path, status }) => path === "/agents/a/execute" && status === 200),
      !level.length,
    );
    assert.doesNotMatch(stdout + stderr, /sesame|private/);
  }
});

Deno.test("with no config it answers 503 and leaves no file, and a wrong setting is a usage error", async () => {
  await using project = new Project();
  assert.equal((await (await start(project)).http("/agents")).status, 503);
  assert.equal(existsSync(join(project.dir, ".troupe")), false);
  const cases = {
    PORT: /PORT cannot be "x"/,
    RELOAD: /true or false/,
    HOST: /--no-auth/,
    CORS_ORIGINS: /no origin/,
    LOG_LEVEL: /no log level/,
  };
  for (const [name, complaint] of Object.entries(cases)) {
    const { code, stderr } = await project.start(["serve"], { env: { PORT: "0", [name]: "x" } }).ended;
    assert.equal(code, 2, name);
    assert.match(stderr, complaint);
  }
});

Deno.test("--no-worker leaves runs to others, and --concurrency bounds those that work them", async () => {
  await using model = await heldModel();
  await using project = new Project({ "agents.yaml": configFor(model, "a") });
  const front = await start(project, ["--no-worker"]);
  const ids = [await front.submit("a", "slow"), await front.submit("a", "slow")];
  const statuses = async ({ http }) => (await http("/runs")).body.runs.map(({ status }) => status).sort();
  const back = await start(project, ["--concurrency", "1"]);
  await until("the first request", () => model.requests.length);
  assert.deepEqual(await statuses(back), ["pending", "running"]);
  model.release("Done.");
  for (const id of ids) await front.reaches(id, "completed");
  assert.doesNotMatch(front.seen.stderr, /Run completed/);
});
