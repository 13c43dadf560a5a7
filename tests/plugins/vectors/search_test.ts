import assert from "node:assert/strict";
import { readFileSync, renameSync, rmSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { memoryStore } from "../../../plugins/stores/memory.ts";
import { startEmbeddingServer, topicsOf } from "../../support/embedding_server.ts";
import { afterTool, lastText, teamWith } from "../../support/team.ts";
import { folder } from "../tools/fixture.ts";

const REFUNDS = "Returns\nThe refund time is fourteen days.";
const PARCELS = "Post\nParcels leave on Mondays.";
const shop = { "kb/returns.md": `# ${REFUNDS}`, "kb/post.md": `# ${PARCELS}` };
const QUESTION = "money back";

/** `clerk` searches for the message. `host` makes the call that the message holds, or else tells what it recalls. */
function script(request) {
  const text = lastText(request);
  if (afterTool(request)) return text;
  if (request.system.startsWith("clerk")) return { calls: [["search_knowledge", { query: text }]] };
  if (text.startsWith("[")) return { calls: [JSON.parse(text)] };
  return Array.from(request.system.matchAll(/"text":"(.*)"/g), ([, memory]) => memory).join("|") || "nothing";
}

async function open(files, host, { model = "lab/small", ...options } = {}) {
  const troupe = await teamWith(script, {
    config: {
      providers: {
        lab: { base_url: host.url, max_retries: 0, prices: { small: { input: 1000, output: 0 } } },
        scripted: { prices: { model: { input: 0, output: 0 } } },
      },
      ...model && { embeddings: { model } },
      agents: [
        { name: "clerk", system_prompt: "clerk", knowledge: [files.path("kb")] },
        { name: "host", memory: true },
        { name: "other", memory: true },
      ],
    },
    store: files.path("runs.db"),
    ...options,
  });
  return Object.assign(troupe, {
    cited: async (query) => (await troupe.run("clerk", query).text()).match(/\w+\.md/g) ?? [],
    recalled: (message, user = "ada", agent = "host") => troupe.run(agent, message, { user }).text(),
    use: (tool, text, user = "ada") => troupe.run("host", JSON.stringify([tool, { text }]), { user }).text(),
  });
}

function vectorsIn(file) {
  using db = new DatabaseSync(file);
  return db.prepare("SELECT count(*) AS count FROM vectors").get().count;
}

Deno.test("a passage is found by its vector or by its words, and first where both find it", async () => {
  using files = folder({ ...shop, "kb/codes.md": "Code X9.", "kb/late.md": "X9 means a late refund." });
  await using host = await startEmbeddingServer();
  await using troupe = await open(files, host);
  assert.deepEqual(await troupe.cited("shipping"), ["post.md"]);
  assert.deepEqual(await troupe.cited("code"), ["codes.md"]);
  assert.deepEqual(await troupe.cited("reimbursed X9"), ["late.md", "codes.md", "returns.md"]);
  assert.deepEqual(troupe.warnings, []);
});

Deno.test("only what has changed is embedded again, in this process and the next", async () => {
  using files = folder(shop);
  await using host = await startEmbeddingServer();
  {
    await using troupe = await open(files, host);
    await Promise.all([troupe.cited(QUESTION), troupe.cited(QUESTION)]);
    assert.deepEqual(host.takeTexts().sort(), [PARCELS, REFUNDS, QUESTION, QUESTION]);
    files.write("kb/post.md", `# ${PARCELS}\n# Pets\nNo cat.`);
    renameSync(files.path("kb/returns.md"), files.path("kb/moved.md"));
    assert.deepEqual(await troupe.cited(QUESTION), ["moved.md"]);
    assert.deepEqual(host.takeTexts(), [QUESTION, "Pets\nNo cat."]);
  }
  rmSync(files.path("kb/moved.md"));
  await using troupe = await open(files, host);
  assert.deepEqual([await troupe.cited(QUESTION), await troupe.cited("animal")], [[], ["post.md"]]);
  assert.deepEqual(host.takeTexts(), [QUESTION, "animal"]);
  assert.equal(vectorsIn(files.path("runs.db-vectors/knowledge.db")), 2);
});

Deno.test("another model, or vectors of another length, make every vector again", async () => {
  using files = folder(shop);
  let padding = [];
  const vectorOf = (
    text,
    model,
  ) => [...model === "small" ? topicsOf(text) : topicsOf(text).reverse(), ...padding];
  await using host = await startEmbeddingServer({ vectorOf });
  for (const model of ["lab/small", "lab/large"]) {
    await using troupe = await open(files, host, { model });
    for (padding of [[0], []]) {
      assert.deepEqual([await troupe.cited(QUESTION), host.takeTexts().length], [["returns.md"], 3]);
    }
  }
  await using troupe = await open(files, host);
  assert.deepEqual(await troupe.cited(QUESTION), ["returns.md"]);
  assert.equal(vectorsIn(files.path("runs.db-vectors/knowledge.db")), 2);
});

Deno.test("embeddings count in a run's usage, cost and limits, and a replay makes none", async () => {
  using files = folder(shop);
  await using host = await startEmbeddingServer();
  await using troupe = await open(files, host);
  const first = await troupe.run("clerk", QUESTION).result;
  const second = await troupe.run("clerk", QUESTION).result;
  assert.equal(first.usage.inputTokens - second.usage.inputTokens, 20);
  assert.deepEqual([first, second].map(({ usage }) => usage.costUsd.toFixed(3)), ["0.030", "0.010"]);
  host.takeTexts();
  assert.deepEqual((await troupe.replay(await troupe.runs.export(first.runId)).result).usage, first.usage);
  await troupe.run("clerk", QUESTION, { limits: { costUsd: 0.001 } }).result;
  assert.deepEqual(host.takeTexts(), []);
  assert.match(troupe.warnings.join(), /words alone.*limit/);
});

Deno.test("while the host is down, words are searched, with a warning", async () => {
  using files = folder(shop);
  let down = true;
  await using host = await startEmbeddingServer({ answer: () => down && { status: 503 } });
  await using troupe = await open(files, host);
  await troupe.use("remember", "Likes lapsang");
  assert.deepEqual([await troupe.cited("refund"), await troupe.cited(QUESTION)], [["returns.md"], []]);
  assert.equal(await troupe.recalled("lapsang"), "Likes lapsang");
  assert.deepEqual(
    troupe.warnings,
    ["knowledge", "memory"].map((name) =>
      `The ${name} is searched by words alone, as lab/small failed: lab answered 503: Scripted failure.`
    ),
  );
  down = false;
  assert.deepEqual(await troupe.cited(QUESTION), ["returns.md"]);
  assert.equal(await troupe.recalled("A drink?"), "Likes lapsang");
});

Deno.test("a damaged file of vectors is made again, and one that cannot be written is done without", async () => {
  await using host = await startEmbeddingServer();
  for (
    const [name, warning] of [["runs.db-vectors/knowledge.db", /damaged/], ["runs.db-vectors", /in memory/]]
  ) {
    using files = folder({ ...shop, [name]: "rubbish".repeat(100) });
    await using troupe = await open(files, host);
    assert.deepEqual(await troupe.cited(QUESTION), ["returns.md"]);
    assert.match(troupe.warnings.join(), warning);
  }
});

Deno.test("memories from before embeddings are found by meaning, each in its own scope", async () => {
  await using host = await startEmbeddingServer();
  for (const inMemory of [false, true]) {
    using files = folder();
    const store = inMemory ? memoryStore() : files.path("runs.db");
    {
      await using before = await open(files, host, { model: null, store });
      await before.use("remember", "Likes lapsang");
      await before.use("remember", "Has one cat");
      await before.use("remember", "Prefers coffee", "bob");
      assert.equal(await before.recalled("drink"), "nothing");
    }
    await using troupe = await open(files, host, { store });
    assert.equal(await troupe.recalled("drink"), "Likes lapsang");
    assert.deepEqual(host.takeTexts().sort(), ["Has one cat", "Likes lapsang", "drink"]);
    assert.equal(await troupe.recalled("drink", "bob"), "Prefers coffee");
    host.takeTexts();
    assert.equal(await troupe.recalled("drink", "eve"), "nothing");
    assert.equal(await troupe.recalled("drink", "ada", "other"), "nothing");
    assert.deepEqual(host.takeTexts(), []);
  }
});

Deno.test("a memory that is forgotten loses its vector", async () => {
  using files = folder();
  await using host = await startEmbeddingServer();
  await using troupe = await open(files, host);
  await troupe.use("remember", "Likes lapsang");
  assert.match(await troupe.use("forget", "my drink"), /Nothing was forgotten.*Likes lapsang/s);
  const file = files.path("runs.db-vectors/memory.db");
  assert.equal(vectorsIn(file), 1);
  assert.ok(!readFileSync(file).includes("lapsang"));
  assert.equal(await troupe.use("forget", "Likes lapsang"), "Forgotten.");
  assert.deepEqual([vectorsIn(file), await troupe.recalled("drink")], [0, "nothing"]);
});

Deno.test("a plugin's provider can make the embeddings, and one that makes none is refused", async () => {
  using files = folder(shop);
  const purposes = [];
  const own = {
    name: "own",
    stream: assert.fail,
    embed({ texts, purpose }) {
      purposes.push(purpose);
      return Promise.resolve({
        vectors: texts.map((text) => Float32Array.from(topicsOf(text))),
        inputTokens: 0,
      });
    },
  };
  const unused = { url: "http://127.0.0.1" };
  await using troupe = await open(files, unused, {
    model: "own/m",
    plugins: [{ name: "own", providers: [own] }],
  });
  assert.deepEqual([await troupe.cited(QUESTION), purposes], [["returns.md"], ["query", "document"]]);
  await assert.rejects(open(files, unused, { model: "anthropic/m" }), /"anthropic" makes no embeddings/);
});
