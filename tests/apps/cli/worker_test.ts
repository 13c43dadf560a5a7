import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../../mod.ts";
import { ledgerIn } from "../../soak/ledger.ts";
import { Project, TROUPE, until } from "../../support/cli.ts";
import { deadEnd, PASSWORD, postgresTest } from "../../support/postgres.ts";

const config = fileURLToPath(new URL("../../soak/agents.yaml", import.meta.url));

async function shopIn(project: Project, store = join(project.dir, "shop.db")) {
  const env = { SHOP_DIR: project.dir };
  return Object.assign(await createTroupe({ config, store, env }), {
    startWorker: (...args: string[]) =>
      project.start(["worker", "-c", config, "--store", store, ...args], { env }),
  });
}

Deno.test("SIGTERM has a worker finish the tool in flight, hand the run back and exit with 0", async () => {
  await using project = new Project({ "a.hold": "" });
  await using shop = await shopIn(project);
  const charges = () =>
    ledgerIn(project.dir).lines().filter(({ what }) => what === "charge")
      .length;
  await shop.queue.submit("order", "a", { runId: "a", variables: { order: "a" } });
  const first = shop.startWorker("--grace", "600");
  await until("the charge", charges);
  process.kill(first.child.pid!, "SIGTERM");
  await until("the worker's word", () => first.seen.stderr.includes("Handing runs back"));
  await Deno.remove(join(project.dir, "a.hold"));
  assert.deepEqual([(await first.ended).code, (await shop.runs.get("a")).status], [0, "pending"]);

  const second = shop.startWorker("--json");
  await until("a result", () => second.seen.stdout.endsWith("\n"));
  const { run_id, waiting } = JSON.parse(second.seen.stdout);
  assert.deepEqual([run_id, waiting.map(({ kind }) => kind), charges()], ["a", ["approval"], 1]);
});

Deno.test("a drain works what is due, says how much, and exits", async () => {
  await using project = new Project();
  await using shop = await shopIn(project);
  await shop.queue.submit("order", "a", { runId: "a", variables: { order: "a" } });
  const { code, stdout } = await shop.startWorker("--drain", "--timeout", "600", "--json").ended;
  assert.deepEqual([code, (await shop.runs.get("a")).status], [0, "waiting"]);
  assert.deepEqual(JSON.parse(stdout.trim().split("\n").at(-1)!), { worked: 1, remaining: 0 });
});

Deno.test("a run that kills every worker fails after five, and the runs beside it complete", async () => {
  const library = new URL("../../../mod.ts", import.meta.url);
  // The command's leases last six seconds, which five deaths would make long.
  await using project = new Project({
    "worker.mjs": `import { createTroupe } from "${library}";
      await (await createTroupe({ config: "agents.yaml", store: "runs.db", leaseMs: 100 })).queue.work();`,
    "steps.mjs": `const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
      export default { name: "steps", steps: [
        { name: "poison", readOnly: true, run: () => pause(200).then(() => process.exit(9)) },
        { name: "innocent", readOnly: true, run: () => pause(1000) },
      ] };`,
    "agents.yaml": { plugins: ["./steps.mjs"], agents: [{ name: "unused", model: "local/rules" }] },
  });
  await using desk = await createTroupe({
    config: join(project.dir, "agents.yaml"),
    store: join(project.dir, "runs.db"),
  });
  for (const name of ["innocent", "poison", "innocent"]) {
    await desk.queue.submit(name);
  }
  const haveEnded = async () =>
    (await desk.runs.list()).every(({ status }) => status === "completed" || status === "failed");
  let deaths = 0;
  while (deaths <= 5 && !await haveEnded()) {
    const { child, seen } = project.start([], { command: [...TROUPE.slice(0, -1), "worker.mjs"] });
    await until(() => `a death or the runs' end: ${seen.stderr}`, () => child.exitCode === 9 || haveEnded());
    if (child.exitCode === 9) deaths++;
  }
  const runs = await desk.runs.list();
  assert.deepEqual([deaths, runs.map(({ error }) => error?.code)], [5, [
    undefined,
    "worker_lost",
    undefined,
  ]]);
});

Deno.test("a worker refuses the memory store, and a concurrency of 0", async () => {
  await using project = new Project();
  for (const args of [["--store", "memory"], ["--concurrency", "0"]]) {
    const { exit, error } = await project.json("worker", "-c", config, "--store", "a.db", ...args);
    assert.deepEqual([exit, error.code], [2, "config_invalid"]);
  }
});

Deno.test("a run on SQLite loads neither pg nor pg-boss", async () => {
  const { dependencies } = JSON.parse(
    await Deno.readTextFile(new URL("../../../package.json", import.meta.url)),
  );
  const imports = Object.fromEntries(
    Object.keys(dependencies).filter((name) => /^pg\b/.test(name)).map((name) => [name, "./trap.mjs"]),
  );
  await using project = new Project({
    "agents.yaml": { agents: [{ name: "clerk", model: "local/rules" }] },
    "trap.mjs": 'export default {}; throw new Error("The trap was loaded.");',
    "imports.json": { imports },
  });
  const command = TROUPE.toSpliced(2, 0, "--import-map=imports.json");
  const run = (store: string) =>
    project.start(["run", "clerk", "Hello", "--store", store], { command })
      .ended;
  assert.equal((await run("runs.db")).code, 0);
  await using server = await deadEnd();
  assert.match((await run(`postgres://${server.address}/unused`)).stderr, /The trap was loaded/);
});

postgresTest("the commands on PostgreSQL", async (cluster, t) => {
  await using project = new Project();
  const url = await cluster.database();

  await t.step(
    "store copy moves a waiting and a pending run, which a worker then carries on",
    async () => {
      {
        await using local = await shopIn(project);
        await local.run("order", "a", { runId: "a", session: "s", variables: { order: "a" } }).result;
        await local.queue.submit("order", "b", { runId: "b", variables: { order: "b" } });
      }
      assert.match((await project.run("store", "copy", "shop.db", url)).stdout, /^Copied runs: 2,/);
      const { runs, skipped, exit } = await project.json("store", "copy", "shop.db", url);
      // The two runs, and the session that the waiting one is in.
      assert.deepEqual([runs, skipped, exit], [0, 3, 0]);
      await using shop = await shopIn(project, url);
      shop.startWorker();
      for (const id of ["a", "b"]) {
        const { waiting } = await until("a wait", async () => {
          const run = await shop.runs.get(id);
          return run.status === "waiting" ? run : undefined;
        });
        await shop.queue.answer(id, ledgerIn(project.dir).decide(id, waiting[0]));
        await until("the end", async () => (await shop.runs.get(id)).status === "completed");
      }
      assert.deepEqual(["a", "b"].flatMap((id) => ledgerIn(project.dir).faults(id)), []);
    },
  );

  await t.step(
    "a database that cannot be reached is a clear error, without its password",
    async () => {
      const worker = project.start(["worker", "-c", config, "--store", url], {
        env: { SHOP_DIR: project.dir },
      });
      await until("the worker", () => worker.seen.stderr.includes("Working"));
      await cluster.stop();
      await until("its warning", () => /cannot be reached.*keep trying/.test(worker.seen.stderr));
      process.kill(worker.child.pid!, "SIGTERM");
      const ends = await Promise.all([
        worker.ended,
        project.run("worker", "-c", config, "--store", url, "--debug"),
        project.run("store", "copy", "shop.db", url, "--debug"),
        project.run("store", "copy", url, "shop.db"),
        project.run("store", "copy", "missing.db", url),
      ]);
      assert.deepEqual(ends.map(({ code }) => code), [0, 1, 1, 2, 1]);
      for (const { stderr } of ends.slice(1, 3)) {
        assert.match(stderr, /test_1 cannot be reached/);
      }
      assert.ok(!JSON.stringify(ends).includes(PASSWORD) && !existsSync(join(project.dir, "missing.db")));
    },
  );
});
