// The store's faults, as a user of the command meets them in the middle of a run.
import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../mod.ts";
import { Project, type Started, TROUPE, until } from "../support/cli.ts";
import { ledgerIn } from "./ledger.ts";

const config = fileURLToPath(new URL("agents.yaml", import.meta.url));

function shopIn(project: Project) {
  const store = join(project.dir, "shop.db");
  const env = { SHOP_DIR: project.dir };
  const ledger = ledgerIn(project.dir);
  const start = (args: string[], command = TROUPE) =>
    project.start([...args, "-c", config, "--store", store, "--json"], {
      env,
      command,
    });
  const order = (id: string, command?: string[]) =>
    start(
      ["run", "order", id, "--run-id", id, "--var", `order=${id}`],
      command,
    );
  const open = () => createTroupe({ config, store, env });

  /** Resumes an order, and checks that it ends well with each effect once. */
  async function finish(id: string) {
    await using troupe = await open();
    let result = await troupe.resume(id).result;
    while (result.status === "waiting") {
      result = await troupe.answer(id, ledger.decide(id, result.waiting[0]))
        .result;
    }
    assert.deepEqual([result.content, ledger.faults(id)], [
      `closer finished ${id}`,
      [],
    ]);
  }

  const charged = () =>
    until(
      "a charge",
      () => ledger.lines().some(({ what }) => what === "charge"),
    );
  return { store, start, order, open, finish, charged };
}

async function failsWith({ ended }: Started, message: RegExp) {
  const { code, stdout, stderr } = await ended;
  const { error } = JSON.parse(stdout);
  assert.deepEqual([code, error?.code], [1, "store_failed"], stdout + stderr);
  assert.match(error.message, message);
}

Deno.test("a disk that fills at any point fails the run clearly, and it resumes once there is room", async () => {
  // In blocks of 512 bytes. The write-ahead log reaches each limit at another point of the run.
  await Promise.all([130, 200, 300].map(async (blocks) => {
    await using project = new Project();
    const shop = shopIn(project);
    await (await shop.open()).close();
    const cramped = [
      "sh",
      "-c",
      `trap '' XFSZ; ulimit -f ${blocks}; exec "$@"`,
      "sh",
      ...TROUPE,
    ];
    await failsWith(
      shop.order("a", cramped),
      /shop\.db cannot be written: the disk is full/,
    );
    await shop.finish("a");
  }));
});

Deno.test("a database that stays locked fails the run clearly, and it resumes once it is free", async () => {
  await using project = new Project({ "a.hold": "" });
  const shop = shopIn(project);
  const run = shop.order("a");
  await shop.charged();
  const other = new DatabaseSync(shop.store);
  other.exec("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE");
  rmSync(join(project.dir, "a.hold"));
  await failsWith(run, /shop\.db is locked by another process/).finally(() => other.close());
  await shop.finish("a");
});

Deno.test("a worker outlasts a locked database, and finishes the run by itself", async () => {
  await using project = new Project({ "a.hold": "" });
  const shop = shopIn(project);
  await using desk = await shop.open();
  await desk.queue.submit("order", "a", {
    runId: "a",
    variables: { order: "a" },
  });
  const worker = shop.start(["worker"]);
  await shop.charged();
  const other = new DatabaseSync(shop.store);
  other.exec("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE");
  rmSync(join(project.dir, "a.hold"));
  await until(
    "a warning",
    () => /let go of the run a\..*locked/.test(worker.seen.stderr),
  ).finally(() => other.close());
  await until(
    "the run to wait",
    async () => (await desk.runs.get("a")).status === "waiting",
  );
  await shop.finish("a");
});

Deno.test("a damaged, foreign or newer store is refused untouched, and its run resumes from a good copy", async () => {
  await using project = new Project();
  const shop = shopIn(project);
  assert.equal((await shop.order("a").ended).code, 3);
  const good = readFileSync(shop.store);
  const changed = (from: number, to: number, byte: number) => Uint8Array.from(good).fill(byte, from, to);
  // The header has the format at byte 60, and the program's mark at byte 68.
  const spoilt: [Uint8Array, RegExp][] = [
    [good.subarray(0, good.length / 2), /is damaged/],
    [changed(4096, 8192, 0xff), /is damaged/],
    [changed(68, 72, 1), /is not a Troupe store/],
    [changed(63, 64, 99), /format 99.*Upgrade/],
  ];
  for (const [bytes, message] of spoilt) {
    writeFileSync(shop.store, bytes);
    await Promise.all(
      [shop.order("b"), shop.start(["worker"])].map((each) => failsWith(each, message)),
    );
    assert.ok(readFileSync(shop.store).equals(bytes));
  }
  writeFileSync(shop.store, good);
  await shop.finish("a");
});
