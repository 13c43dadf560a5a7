import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { copyStore, memoryStore } from "../../../plugins/stores/mod.ts";
import { inFile } from "../../plugins/stores/places.ts";
import { Project, until } from "../../support/cli.ts";
import { startEmbeddingServer } from "../../support/embedding_server.ts";
import { newKey } from "../../support/keys.ts";
import { hasPostgres } from "../../support/postgres.ts";
import { approveAll, callsThenDone, resultsIn, teamWith, tempFolder } from "../../support/team.ts";
import { bytesIn, bytesTest, clinic, FIELDS, fieldsIn, newDatabase } from "./support.ts";

const [OLD, NEW] = [newKey(), newKey()];
const withKeys = (store, ...encryptionKeys) => clinic({ store, encryptionKeys });
const withoutDumpKey = (text) => text.replace(/^\\(un)?restrict .*$/gm, "");

bytesTest(
  "no field is readable with a key, and a missing or wrong one changes nothing",
  async (store, bytes) => {
    {
      await using team = await withKeys(store, OLD);
      await team.treat("quinoa", "ann");
      assert.deepEqual(fieldsIn(JSON.stringify(await team.readAll()), "quinoa"), FIELDS);
      assert.doesNotMatch(await bytes(), /quinoa/);
      await team.bill("quinoa", "ann");
      assert.deepEqual([team.pay.calls.length, team.warnings], [1, []]);
    }
    const before = withoutDumpKey(await bytes());
    await assert.rejects(withKeys(store), /is encrypted, and no key was given.*TROUPE_ENCRYPTION_KEY/);
    await assert.rejects(withKeys(store, NEW), /needs the key with the id \w{8}/);
    await assert.rejects(withKeys(store, OLD, "hunter2"), /key 2 is not 32 bytes in base64/);
    assert.ok(withoutDumpKey(await bytes()) === before);
  },
);

bytesTest("a store is converted and then re-keyed, and reads the same throughout", async (store, bytes) => {
  await using plain = await withKeys(store);
  await plain.treat("quinoa", "ann");
  assert.deepEqual(fieldsIn(await bytes(), "quinoa"), FIELDS);
  await assert.rejects(plain.encryptStore(), /no key/);

  await using first = await withKeys(store, OLD);
  assert.deepEqual(await first.readAll(), await plain.readAll());
  await first.bill("walnut", "bob");
  assert.match(first.warnings.join(), /troupe store encrypt/);
  const all = await first.readAll();
  await first.encryptStore();
  assert.doesNotMatch(await bytes(), /quinoa|walnut/);
  assert.deepEqual(await first.readAll(), all);
  // This process opened the store while it was plain.
  await assert.rejects(plain.runs.list(), /no key was given/);
  await assert.rejects(plain.store.cursors.get("a once key that it cannot see"), /no key was given/);

  await using both = await withKeys(store, NEW, OLD);
  await both.encryptStore();
  await assert.rejects(withKeys(store, OLD), /needs the key/);
  await using second = await withKeys(store, NEW);
  assert.deepEqual(await second.readAll(), all);
  await second.bill("quinoa", "ann");
  await second.bill("walnut", "bob");
  assert.equal((await approveAll(second, await second.runs.get("fork-6"))).content, "quinoaxanswer");
  assert.deepEqual([second.pay.calls, second.warnings], [[], []]);
});

Deno.test("a store of the user's own is given nothing readable, not even a digest to test a guess against", async () => {
  const [store, given] = [memoryStore(), [] as unknown[]];
  const spy = (target) =>
    new Proxy(target, {
      get: (_, name) =>
        typeof target[name] === "function"
          ? (...args) => (given.push(args), target[name](...args))
          : typeof target[name] === "object"
          ? spy(target[name])
          : target[name],
    });
  await using team = await clinic({
    store: "vault://here",
    plugins: [{ name: "vault", stores: { vault: () => spy(store) } }],
    env: { TROUPE_ENCRYPTION_KEY: ` ${NEW}, ${OLD}` },
  });
  await team.treat("quinoa", "ann");
  assert.doesNotMatch(JSON.stringify(given), /quinoa/);
  const guess = `once:${createHash("sha256").update('[null,"pay","quinoaxorder"]').digest("base64url")}`;
  assert.deepEqual([Boolean(await team.store.cursors.get(guess)), await store.cursors.get(guess)], [
    true,
    undefined,
  ]);
  assert.equal(team.redact(NEW), "[redacted]");
  await assert.rejects(withKeys(store), /no key was given/);
  await using sharing = await withKeys(team.store, NEW);
  assert.deepEqual(await sharing.readAll(), await team.readAll());
});

Deno.test("a worker that lacks the store's new key leaves its runs as they are", async () => {
  using place = inFile();
  await using stale = await withKeys(place.location, OLD);
  await using fresh = await withKeys(place.location, NEW, OLD);
  const runId = await fresh.queue.submit("helper", "quinoaxchild");
  stale.queue.work();
  await until("a warning", () => stale.warnings.some((warning) => /needs the key/.test(warning)));
  await stale.close();
  const { status, attempts } = (await fresh.store.get(runId))!;
  assert.deepEqual([status, attempts], ["pending", 0]);
  await fresh.queue.drain();
  assert.equal((await fresh.runs.get(runId)).content, "quinoaxanswer");
});

Deno.test("a long session takes room in step with its length, across processes", async () => {
  await using folder = await tempFolder();
  const store = folder.file("runs.db");
  for (let turn = 0; turn < 20; turn++) {
    await using team = await teamWith(() => "ok", { store, encryptionKeys: [OLD] });
    const agent = team.member("a", { context: { maxTokens: 1e6, maxTurns: 99 } });
    await team.run(agent, "words ".repeat(2000), { session: "s" }).text();
  }
  // Each turn's 16 KB is kept twice. With a copy of the history in each run, it would be over 3 MB.
  assert.ok(statSync(store).size < 1.3e6, String(statSync(store).size));
});

Deno.test("words that look encrypted stay words, and a changed ciphertext is refused", async () => {
  using place = inFile();
  const words = `aes:00000000:${"A".repeat(60)}`;
  await using plain = await withKeys(place.location);
  await plain.run("helper", words, { runId: "r" }).result;
  assert.equal((await plain.runs.get("r")).message, words);
  await using team = await withKeys(place.location, OLD);
  await team.encryptStore();
  assert.equal((await team.runs.get("r")).message, words);
  await place.exec("UPDATE runs SET result = substr(result, 1, 80) || 'AAAA' || substr(result, 85)");
  await assert.rejects(team.runs.get("r"), /damaged/);
});

Deno.test("no index or vector stays beside an encrypted store, and search still works", async () => {
  await using folder = await tempFolder();
  await using server = await startEmbeddingServer();
  mkdirSync(folder.file("docs"));
  writeFileSync(folder.file("docs/a.md"), "A refund takes a quinoa week.");
  async function search(...encryptionKeys) {
    const script = callsThenDone(["remember", { text: "Likes quinoa tea" }], ["search_knowledge", {
      query: "money back",
    }]);
    const team = await teamWith(script, {
      dir: folder.path,
      store: folder.file("data/runs.db"),
      encryptionKeys,
      embeddings: { model: "host/embed" },
      providers: { host: { baseUrl: server.url } },
    });
    const agent = team.member("a", { memory: true, knowledge: ["docs"] });
    for (const _turn of [1, 2]) await team.run(agent, "A drink?", { user: "ann" }).text();
    assert.match(team.requests.at(-1)!.system, /quinoa tea/);
    assert.match(resultsIn(team.requests.at(-1))[1], /quinoa week/);
    return team;
  }
  await (await search()).close();
  assert.deepEqual(readdirSync(folder.file("data")).sort(), [
    "runs.db",
    "runs.db-knowledge",
    "runs.db-vectors",
  ]);
  {
    await using team = await withKeys(folder.file("data/runs.db"), OLD);
    await team.encryptStore();
  }
  await (await search(OLD)).close();
  assert.deepEqual(readdirSync(folder.file("data")), ["runs.db"]);
  assert.doesNotMatch(bytesIn(folder.file("data")), /quinoa/);
});

Deno.test("a store of an earlier format is encrypted whole, and its plain copy goes", async () => {
  using place = inFile("tenants");
  await using team = await withKeys(place.location, OLD);
  const runs = await team.readAll();
  await team.runs.export("bob");
  assert.equal(await place.value("PRAGMA user_version"), "2");
  await team.encryptStore();
  assert.deepEqual(await team.readAll(), runs);
  assert.doesNotMatch(
    bytesIn(dirname(place.location)),
    /gallstones|keeps bees|acme-kept|words words|In euros/,
  );
  const memories = await team.store.memories.search(
    { namespace: "notes", userId: "ann", tenant: "acme" },
    "bees",
    5,
  );
  assert.deepEqual(memories.map(({ text }) => text), ["Ann keeps bees"]);
});

Deno.test("an encrypted file is copied with its once keys and audit, and an export is plain", {
  ignore: !hasPostgres,
}, async () => {
  using place = inFile();
  const [target, other] = [await newDatabase(), await newDatabase()];
  await using source = await withKeys(place.location, OLD);
  await source.treat("quinoa", "ann");
  for (const _again of [1, 2]) await copyStore(place.location, target.store);
  assert.doesNotMatch(await target.bytes(), /quinoa/);
  await assert.rejects(withKeys(target.store), /no key was given/);
  await using copied = await withKeys(target.store, OLD);
  assert.deepEqual([await copied.readAll(), await copied.audit()], [
    await source.readAll(),
    await source.audit(),
  ]);
  await copied.bill("quinoa", "ann");
  assert.deepEqual(copied.pay.calls, []);

  await using importer = await withKeys(other.store, NEW);
  await importer.runs.import(await source.runs.export("chat-6"));
  assert.equal((await importer.runs.get("chat-6")).content, "quinoaxanswer");
  assert.doesNotMatch(await other.bytes(), /quinoa/);
  await assert.rejects(copyStore(place.location, other.store), /different keys/);
  assert.equal((await importer.runs.list()).length, 1);
});

Deno.test("store encrypt can be run again after a kill, and the store is whole in between", async () => {
  using place = inFile();
  const scope = { namespace: "n", userId: "ann", tenant: null };
  await using plain = await withKeys(place.location);
  await plain.treat("quinoa", "ann");
  const add = (_, id) => plain.store.memories.add(scope, { id: String(id), text: "quinoa", createdAt: "" });
  await Promise.all(Array.from({ length: 3000 }, add));
  const all = await plain.readAll();

  await using project = new Project({ ".env": `TROUPE_ENCRYPTION_KEY=${OLD}`, "agents.yaml": "agents: []" });
  const first = project.start(["store", "encrypt", "--store", place.location]);
  const encrypted = async () =>
    Number(await place.value("SELECT count(*) FROM memories WHERE text LIKE 'aes:%'"));
  await until(() => first.seen.stderr, encrypted);
  first.child.kill("SIGKILL");
  await first.ended;
  assert.ok(await encrypted() < 3000, "The kill came too late.");
  await using team = await withKeys(place.location, OLD);
  assert.deepEqual(await team.readAll(), all);

  assert.equal((await project.json("store", "encrypt", "--store", place.location)).exit, 0);
  assert.deepEqual(await team.readAll(), all);
  assert.equal((await team.store.memories.search(scope, "quinoa", 5000)).length, 3000);
  assert.doesNotMatch(bytesIn(dirname(place.location)), /quinoa/);
});
