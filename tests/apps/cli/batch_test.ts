import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { progressLine } from "../../../apps/cli/batch/progress.ts";
import { itemsOf, linesIn } from "../../library/batch/support.ts";
import { Project, until } from "../../support/cli.ts";
import { type Script, startModelServer } from "../../support/model_server.ts";
import { postgresTest } from "../../support/postgres.ts";

const BATCH = ["batch", "clerk", "in.jsonl", "--out", "out.jsonl"];
const never = () => new Promise<never>(() => {});
const asked = (request) => request.body.messages.find(({ role }) => role === "user").content;
const jsonLines = (items) => items.map((item) => JSON.stringify(item)).join("\n");

const TILL = `
  import { appendFileSync } from "node:fs";
  const run = ({ order }) => (appendFileSync("paid.txt", order + "\\n"), "paid");
  const parameters = { type: "object", properties: { order: { type: "string" } } };
  const pay = { name: "pay", description: "Pays", parameters, run };
  export default { name: "till", tools: [pay, { ...pay, name: "refund", approval: true }] };`;

/** Each reply costs a dollar, and may cost two. */
async function office(count: number, script: Script, provider = {}) {
  const model = await startModelServer(script);
  const prices = { m: { input: 0, output: 100_000 } };
  const project = new Project({
    "agents.yaml": {
      providers: { mock: { base_url: model.url, prices, ...provider } },
      plugins: ["./till.mjs"],
      agents: [{
        name: "clerk",
        model: { litellm_model: "mock/m", max_tokens: 20 },
        tools: ["pay", "refund"],
      }],
    },
    "till.mjs": TILL,
    "in.jsonl": jsonLines(itemsOf(count)),
  });
  return {
    project,
    requests: model.requests,
    column: (name: string) => linesIn(project.read("out.jsonl")).map((line) => line[name]),
    async [Symbol.asyncDispose]() {
      await project[Symbol.asyncDispose]();
      await model.close();
    },
  };
}

const messages = (count: number) => itemsOf(count).map(({ message }) => message);
const paysThenEchoes: Script = (request) =>
  request.results.length ? asked(request) : { calls: [["pay", { order: asked(request) }]] };

Deno.test("batch reports failures safely, exits with 1, and then does only the rest", async () => {
  let broken = true;
  const body = { error: { message: "No\x1b[2J way." } };
  await using o = await office(
    4,
    (request) => broken && request.n % 2 ? { status: 400, body } : asked(request),
  );
  const { code, stdout, stderr } = await o.project.run(...BATCH, "--concurrency", "1");
  assert.deepEqual([code, stdout, stderr.includes("\x1b")], [1, "", false]);
  assert.match(stderr, /^failed i1: .*way.*\n(?!failed)[^]*2 of 4 completed · 2 failed · \$2.00\n/m);
  broken = false;
  const summary = {
    total: 4,
    completed: 4,
    kept: 2,
    failed: 0,
    waiting: 0,
    cost_usd: 4,
    out: "out.jsonl",
    exit: 0,
  };
  assert.deepEqual(await o.project.json(...BATCH), summary);
  assert.deepEqual([o.column("content"), o.requests.length], [messages(4), 6]);
});

Deno.test("batch exits with 2 on wrong input or usage, and writes nothing", async () => {
  await using o = await office(1, asked);
  assert.match((await o.project.json(...BATCH, "--queue", "--store", "memory")).error.message, /No worker/);
  o.project.write("in.jsonl", '{"message":"a"}\n{"message":1}');
  const { code, stderr } = await o.project.run(...BATCH);
  assert.deepEqual([code, stderr], [2, "error: in.jsonl:2: The message must be text.\n"]);
  assert.deepEqual([existsSync(join(o.project.dir, "out.jsonl")), o.requests.length], [false, 0]);
});

Deno.test("batch exits with 3 while an item waits, and prints a command that answers it", async () => {
  await using o = await office(1, ({ results }) => results[0] ?? { calls: [["refund", { order: "a" }]] });
  const { code, stderr } = await o.project.run(...BATCH);
  assert.equal(code, 3);
  assert.equal((await o.project.run(.../troupe (approve .*)/.exec(stderr)![1].split(" "))).code, 0);
  assert.deepEqual([(await o.project.json(...BATCH)).cost_usd, o.column("content")], [2, ["paid"]]);
});

Deno.test("Ctrl+C writes the results so far, and exits with 130", async () => {
  await using o = await office(3, (request) => request.n === 1 ? never() : asked(request));
  const { child, ended } = o.project.start([...BATCH, "--concurrency", "1"]);
  await until("the second item", () => o.requests.length === 2);
  process.kill(child.pid!, "SIGINT");
  assert.deepEqual([(await ended).code, o.column("status")], [130, ["completed", "cancelled", "pending"]]);
});

Deno.test("SIGKILL loses no output, repeats no reply or tool, and frees no budget", async () => {
  let stallFrom = Infinity;
  const answered: string[] = [];
  await using o = await office(4, (request) => {
    if (request.n >= stallFrom) return never();
    answered.push(`${asked(request)}/${request.results.length}`);
    return paysThenEchoes(request);
  });
  const command = [...BATCH, "--concurrency", "4", "--budget", "51"];
  await o.project.run(...command);
  const before = o.project.read("out.jsonl");
  o.project.write("in.jsonl", jsonLines(itemsOf(30)));
  for (const replies of [9, 14]) {
    stallFrom = o.requests.length + replies;
    const { child, ended } = o.project.start(command);
    await until("every item under way to stall", () => o.requests.length === stallFrom + 4);
    child.kill("SIGKILL");
    await ended;
    assert.equal(o.project.read("out.jsonl"), before);
  }
  stallFrom = Infinity;
  // Each of the eight calls that were in flight is charged the two dollars that it may have cost.
  assert.deepEqual([(await o.project.json(...command)).cost_usd, answered.length], [50, 34]);
  assert.equal((await o.project.run(...BATCH)).code, 0);
  assert.deepEqual([answered.length, new Set(answered).size, o.column("content")], [60, 60, messages(30)]);
  assert.deepEqual(o.project.read("paid.txt").trim().split("\n").sort(), messages(30).sort());
});

Deno.test("a batch keeps to the provider's limit, and waits out a 429", async () => {
  let [active, peak] = [0, 0];
  await using o = await office(20, async (request) => {
    peak = Math.max(peak, ++active);
    await until("a second call", () => peak >= 2);
    active--;
    return request.n === 5 ? { status: 429, headers: { "retry-after-ms": "10" } } : asked(request);
  }, { max_concurrency: 2 });
  assert.equal((await o.project.run(...BATCH, "--concurrency", "16")).code, 0);
  assert.deepEqual([peak, o.requests.length, o.column("content")], [2, 21, messages(20)]);
});

async function throughWorkers(store: string) {
  await using o = await office(12, paysThenEchoes);
  const command = [...BATCH, "--queue", "--concurrency", "4", "--store", store];
  const first = o.project.start([...command, "--budget", "17"]);
  await until("the batch to start", () => first.seen.stderr.includes("troupe worker"));
  assert.equal(o.requests.length, 0);
  for (const _ of [1, 2]) o.project.start(["worker", "--store", store]);
  await until("a few replies", () => o.requests.length >= 3);
  first.child.kill("SIGKILL");
  await first.ended;
  const { cost_usd, exit } = await o.project.json(...command, "--budget", "17");
  assert.ok(cost_usd >= 15 && cost_usd <= 17, `$${cost_usd}`);
  assert.deepEqual([exit, o.requests.length], [1, cost_usd]);
  assert.equal((await o.project.json(...command)).exit, 0);
  assert.deepEqual([o.requests.length, o.column("content")], [24, messages(12)]);
  assert.deepEqual(o.project.read("paid.txt").trim().split("\n").sort(), messages(12).sort());
}

Deno.test("--queue keeps one budget across workers and a SIGKILL, on SQLite", () =>
  throughWorkers("runs.db"));

postgresTest(
  "--queue keeps one budget across workers and a SIGKILL, on PostgreSQL",
  async (cluster) => await throughWorkers(await cluster.database()),
);

Deno.test("the bar fits its width, and its rate leaves out what was done before", () => {
  const progress = { total: 5000, completed: 2490, kept: 2000, failed: 10, waiting: 0, costUsd: 1.5 };
  const figures = "2,500/5,000 · 10 failed · 50/s · $1.50 · 50s left";
  assert.equal(progressLine(progress, 10_000, 60), `█████░░░░░ ${figures}`);
  assert.equal(progressLine(progress, 10_000, 40), figures);
  assert.equal(progressLine({ ...progress, completed: 2000, failed: 0, costUsd: null }, 0, 0), "2,000/5,000");
});
