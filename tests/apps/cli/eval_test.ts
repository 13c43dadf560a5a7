import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, filesMatching } from "../../support/checkout.ts";
import { Project } from "../../support/cli.ts";
import { startModelServer } from "../../support/model_server.ts";

const configOf = (url, rest = {}) =>
  JSON.stringify({
    providers: { mock: { base_url: url } },
    defaults: { model: "mock/m" },
    agents: [{ name: "a" }],
    ...rest,
  });
const EVALS = JSON.stringify({
  run: "a",
  cases: [{ id: "fine", message: "hi", expect: ["true"] }, {
    id: "<greets>",
    message: "hi",
    expect: ['last.contains("Hello")'],
  }],
});

Deno.test("the eval that init writes passes with no key, and leaves no store", async () => {
  await using project = new Project();
  await project.run("init");
  const { code, stdout } = await project.run("eval", "evals.yaml");
  assert.deepEqual([code, existsSync(join(project.dir, ".troupe"))], [0, false]);
  assert.match(stdout, /^passed +sum /m);
});

Deno.test("every example's eval passes", async () => {
  const files = filesMatching(/^examples\/.*\/evals\.yaml$/).map((file) => join(CHECKOUT, file));
  assert.ok(files.length >= 3);
  await using project = new Project();
  for (const file of files) {
    const { cases } = await project.json("eval", file, "-c", join(file, "../agents.yaml"));
    assert.deepEqual(cases.flatMap(({ failures }) => failures), [], file);
    const recorded = cases.find(({ id }) => id === "from-production");
    if (recorded) assert.deepEqual([recorded.live_calls, recorded.reused_calls > 0], [0, true]);
  }
});

Deno.test("an eval shows first what got worse, with both answers, and writes its reports", async () => {
  let answer = "Hello there.";
  await using model = await startModelServer(() => answer);
  await using project = new Project({ "agents.yaml": configOf(model.url), "evals.yaml": EVALS });
  assert.equal((await project.run("eval", "evals.yaml", "--out", "reports/base.json")).code, 0);
  answer = "Go \x1b[2Jaway.";
  const { code, stdout, stderr } = await project.run(
    "eval",
    "evals.yaml",
    "--baseline",
    "reports/base.json",
    "--junit",
    "j.xml",
  );
  assert.equal(code, 1);
  assert.match(
    stdout,
    /^RESULT.*\nworse +<greets> .*\npassed +fine .*\n\nworse <greets>\n {2}Not true.*\n {2}before {2}Hello there\.\n {2}now +Go /,
  );
  assert.ok(!stdout.includes("\x1b"));
  assert.match(stderr, /1 passed, 1 failed · 1 worse, 0 better/);
  assert.match(
    project.read("j.xml"),
    /tests="2" failures="1".*name="&#60;greets&#62;"><failure message="Not true: last.contains\(&#34;Hello/s,
  );
});

Deno.test("an eval that cannot run leaves no old report, and overwrites nothing else", async () => {
  await using model = await startModelServer(() => "Hello.");
  await using project = new Project({ "agents.yaml": configOf(model.url), "evals.yaml": EVALS });
  await project.run("eval", "evals.yaml", "--out", "r.json", "--junit", "r.xml");
  for (const flags of [["--out", "evals.yaml"], ["--out", "r.json", "--baseline", "./r.json"]]) {
    assert.equal((await project.run("eval", "evals.yaml", ...flags)).code, 2);
  }
  assert.deepEqual([project.read("evals.yaml"), JSON.parse(project.read("r.json")).passed], [EVALS, 2]);
  project.write("agents.yaml", "agents: [");
  assert.equal((await project.run("eval", "evals.yaml", "--out", "r.json", "--junit", "r.xml")).code, 2);
  assert.deepEqual(["r.json", "r.xml"].filter((name) => existsSync(join(project.dir, name))), []);
});

Deno.test("plan groups the stranded runs by their reason, and a request is shown as it was asked", async () => {
  await using model = await startModelServer(() => ({ calls: [["calculator", { expression: "1" }]] }));
  const agents = [{
    name: "a",
    system_prompt: "Serve {{ vars.town }}.",
    tools: ["calculator"],
    approval: ["calculator"],
  }];
  await using project = new Project({ "agents.yaml": configOf(model.url, { agents }) });
  for (const id of ["r1", "r2"]) await project.run("run", "a", "Add.", "--run-id", id, "--var", "town=Lund");
  assert.equal((await project.run("plan")).code, 0);
  project.write("agents.yaml", configOf(model.url));
  const { code, stdout } = await project.run("plan");
  assert.equal(code, 1);
  assert.match(stdout, /^stranded 2 runs of a\n.*no longer has that tool\.\n {2}r2, r1\n/);

  const { seq } = (await project.json("runs", "show", "r1")).events.find(({ type }) =>
    type === "model.completed"
  );
  const shown = await project.run("runs", "show", "r1", "--request", String(seq));
  assert.match(shown.stdout, /^system\n {2}Serve Lund\.\n\nuser\n {2}Add\.\n\ntools\n {2}calculator: /);
});
