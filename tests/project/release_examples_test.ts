import assert from "node:assert/strict";
import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { CHECKOUT, exec, filesMatching, IN_CHECKOUT, read } from "../support/checkout.ts";
import { Project, TROUPE, until } from "../support/cli.ts";

/** A copy with `troupe` and `node` on its path. It is inside the checkout, to import the package by its name. */
function copyOf(example) {
  const folder = `examples/${example}/`;
  const files = filesMatching(new RegExp(`^${folder}`)).map((
    path,
  ) => [path.slice(folder.length), read(path)]);
  mkdirSync(join(CHECKOUT, "scratch"), { recursive: true });
  const project = new Project(Object.fromEntries(files), join(CHECKOUT, "scratch"));
  for (
    const [name, words] of Object.entries({
      troupe: TROUPE,
      node: [Deno.execPath(), "run", "-qA", ...IN_CHECKOUT],
    })
  ) {
    project.write(`bin/${name}`, `#!/bin/sh\nexec '${words.join("' '")}' "$@"\n`);
    chmodSync(join(project.dir, "bin", name), 0o755);
  }
  Object.assign(project.env, { PATH: `${project.dir}/bin:${project.env.PATH}`, TMPDIR: project.dir });
  return project;
}

const shell = (project, script) => project.start([script], { command: ["sh", "-c"] }).ended;
const linesOf = (text) => text.trim().split("\n").map((line) => JSON.parse(line));

const ANSWERS = {
  support: /^Refunded 480 for order A-200/,
  reviewer: /"request_changes".*src\/orders.js/,
  documents: /^Example Freight bills 482.80. Its lines add up to 442.80/,
};

async function replay(project, example) {
  const command = example === "reviewer" ? "node replay.ts" : "troupe replay recording.jsonl";
  const { code, stdout, stderr } = await shell(project, command);
  assert.equal(code, 0, stderr);
  assert.match(stdout, ANSWERS[example]);
}

for (const example of Object.keys(ANSWERS)) {
  Deno.test(`the recording of ${example} replays`, async () => {
    await using project = copyOf(example);
    await replay(project, example);
  });

  Deno.test(`the README of ${example} records it again, with no path of the machine`, async () => {
    await using project = copyOf(example);
    const [, commands] = /record it again:\s+```sh\n(.*?)```/s.exec(project.read("README.md"));
    await shell(project, `rm recording.jsonl\n${commands}`);
    await replay(project, example);
    assert.ok(!project.read("recording.jsonl").includes(CHECKOUT));
  });
}

async function serve(project) {
  const server = project.start(["serve", "--port", "0"]);
  const [url] = await until(
    () => server.seen.stderr,
    () => /http:\/\/127[\d.]+:\d+/.exec(server.seen.stderr),
  );
  const post = async (path, body) => {
    const init = {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
    };
    return await (await fetch(url + path, init)).json();
  };
  return { ...server, url, post, ask: (message) => post("/workflows/support/run", { message }) };
}

Deno.test("a large refund waits through a kill and a change of prompt, and is paid once", async () => {
  await using project = copyOf("support");
  const first = await serve(project);
  assert.equal((await first.ask("Where is A-300?")).content, "Your toaster is on its way.");
  assert.equal((await first.ask("Refund A-100.")).status, "completed");
  const { run_id, waiting: [wait] } = await first.ask("Refund A-200.");
  first.child.kill("SIGKILL");
  await first.ended;
  assert.equal(project.read("refunds.log"), "A-100 35\n");

  project.write("agents.yaml", project.read("agents.yaml").replace("Tell the", "Apologise. Tell the"));
  const second = await serve(project);
  const approve = () => second.post(`/runs/${run_id}/approvals/${wait.id}`, { approved: true });
  await approve();
  const stream = await (await fetch(`${second.url}/runs/${run_id}/events`)).text();
  const events = linesOf(stream.match(/(?<=^data: ).*/gm).join("\n"));
  assert.match(events.at(-1).result.content, /^We are sorry.*Refunded 480/);
  const started = events.filter(({ type }) => type === "tool.started").map(({ tool }) => tool);
  assert.deepEqual(started, ["find_order", "refund"]);
  assert.equal((await approve()).code, "conflict");
  assert.equal(project.read("refunds.log"), "A-100 35\nA-200 480\n");
});

Deno.test("the reviewer exits with 1 on a fault, 0 once it is mended, and 2 where it read no diff", async () => {
  await using project = copyOf("reviewer");
  const faulty = await shell(project, "sh sample.sh shop && node review.ts shop");
  assert.equal(faulty.code, 1, faulty.stderr);
  assert.match(faulty.stdout, /^src\/orders.js: A value is joined into SQL/);
  const record = project.read("review.jsonl");
  assert.match(record, /Say nothing about style/);
  assert.match(record, /\d{7} more characters/);
  const shown = record.trim().split("\n").map((line) => JSON.parse(line).data?.content ?? "");
  assert.ok(shown.join("").length < 50_000);

  project.write("shop/src/orders.js", "export {};\n");
  const author = ["-c", "user.name=sample", "-c", "user.email=sample@example.com"];
  await exec(["git", ...author, "commit", "--no-gpg-sign", "-am", "Mend"], join(project.dir, "shop"));
  const mended = await shell(project, "node review.ts shop");
  assert.deepEqual([mended.code, mended.stdout], [0, "approve\n"]);

  const blind = await shell(project, "node review.ts shop no-such-branch");
  assert.deepEqual([blind.code, blind.stdout], [2, ""]);
  assert.match(blind.stderr, /read no diff/);
});

Deno.test("the batch of documents stops inside its budget, and a rerun pays only for the rest", async () => {
  await using project = copyOf("documents");
  const batch = async (budget) => {
    const { code } = await project.run(
      "batch",
      "intake",
      "invoices.csv",
      "--out=out.jsonl",
      `--budget=${budget}`,
    );
    const results = linesOf(project.read("out.jsonl"));
    return { code, results, calls: results.reduce((sum, { usage }) => sum + usage.model_calls, 0) };
  };
  const short = await batch(0.015);
  assert.deepEqual([short.code, short.calls], [1, 4]);
  assert.ok(short.results.some(({ error }) => error?.code === "budget_exceeded"));

  const rest = await batch(0.05);
  assert.deepEqual([rest.code, rest.calls], [0, 6]);
  assert.deepEqual(rest.results.map(({ run_id }) => run_id), short.results.map(({ run_id }) => run_id));
  assert.deepEqual(rest.results.map(({ variables }) => variables.problems.length), [0, 1, 0]);
});

Deno.test("the batch of documents holds its fifth call at four requests a minute", async () => {
  await using project = copyOf("documents");
  project.write("agents.yaml", project.read("agents.yaml").replace(/(?<=requests_per_minute: )\d+/, "4"));
  const batch = project.start(["batch", "intake", "invoices.csv", "--out=out.jsonl", "--concurrency=1"]);
  const listed = async () => (await project.run("runs", "list")).stdout.match(/intake/g)?.length;
  await until("the third invoice", async () => await listed() === 3);
  // A whole process comes and goes meanwhile, which is far longer than an invoice takes unless it is held.
  await listed();
  process.kill(batch.child.pid, "SIGINT");
  assert.equal((await batch.ended).code, 130);
  assert.deepEqual(linesOf(project.read("out.jsonl")).map(({ usage }) => usage.model_calls), [2, 2, 0]);
});
