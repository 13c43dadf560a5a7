import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../mod.ts";
import { Project, until } from "../support/cli.ts";
import { PASSWORD, postgresTest } from "../support/postgres.ts";
import { ledgerIn } from "./ledger.ts";

const config = fileURLToPath(new URL("agents.yaml", import.meta.url));

postgresTest(
  "200 runs on three workers end well through a kill, a pause and a database restart",
  async (cluster) => {
    await using project = new Project();
    const store = await cluster.database();
    const env = { SHOP_DIR: project.dir };
    const ledger = ledgerIn(project.dir);
    await using troupe = await createTroupe({ config, store, env });
    const startWorker = () => project.start(["worker", "-c", config, "--store", store], { env });
    const workers = [startWorker(), startWorker(), startWorker()];
    await until(
      "three workers",
      () => workers.every(({ seen }) => seen.stderr.includes("Working")),
    );
    const orders: string[] = [];

    /** Adds orders, and resolves once a worker is in the middle of one's charge, where it stays until let go. */
    async function wave(name: string, size: number) {
      project.write(`${name}.hold`, "");
      const ids = Array.from(
        { length: size },
        (_, i) => i === 20 ? name : `${name}-${i}`,
      );
      orders.push(...ids);
      await Promise.all(
        ids.map((order) =>
          troupe.queue.submit("order", order, {
            runId: order,
            variables: { order },
          })
        ),
      );
      const { pid } = await until(
        `the charge of ${name}`,
        () => ledger.lines().find(({ order, what }) => order === name && what === "charge"),
      );
      const worker = workers.find(({ child }) => child.pid === pid)!;
      return { worker, letGo: () => rmSync(join(project.dir, `${name}.hold`)) };
    }

    /** Answers the waits of these kinds until no run can go on, and resolves to all the runs. */
    async function settle(...kinds: string[]) {
      for (
        const deadline = Date.now() + 240_000;;
        await new Promise((resolve) => setTimeout(resolve, 200))
      ) {
        const runs = await troupe.store.list({ limit: 999 });
        const waits = runs.filter(({ status }) => status === "waiting")
          .flatMap(({ id, result }) => result!.waiting.map((wait) => ({ id, wait })))
          .filter(({ wait }) => kinds.includes(wait.kind));
        const busy = runs.filter(({ status }) => status === "pending" || status === "running");
        if (!waits.length && !busy.length) return runs;
        assert.ok(
          Date.now() < deadline,
          `Still under way: ${busy.map(({ id }) => id)}`,
        );
        for (const { id, wait } of waits) {
          await troupe.queue.answer(id, ledger.decide(id, wait));
        }
      }
    }
    const doubtsOf = async (id: string) => (await troupe.runs.get(id)).waiting.map(({ tool }) => tool);

    const killed = await wave("killed", 70);
    killed.worker.child.kill("SIGKILL");
    await killed.worker.ended;
    killed.letGo();
    workers[workers.indexOf(killed.worker)] = startWorker();

    const paused = await wave("paused", 70);
    // Deno's child.kill sends only its first signal, and reports it as the cause of the exit.
    process.kill(paused.worker.child.pid!, "SIGSTOP");
    await settle("approval");
    for (const id of ["killed", "paused"]) {
      assert.ok((await doubtsOf(id)).includes("charge"));
    }
    const journal = await troupe.runs.export("paused");
    paused.letGo();
    process.kill(paused.worker.child.pid!, "SIGCONT");
    await until(
      "the woken worker",
      () => paused.worker.seen.stderr.includes("let go of the run paused."),
    );
    assert.equal(await troupe.runs.export("paused"), journal);

    const restarted = await wave("restarted", 60);
    await cluster.stop("immediate");
    restarted.letGo();
    await cluster.start();
    await settle("approval");

    // A call in doubt can be judged only once no process could still be making it.
    for (const { child } of workers) process.kill(child.pid!, "SIGTERM");
    for (
      const { code, stderr } of await Promise.all(
        workers.map(({ ended }) => ended),
      )
    ) {
      assert.equal(code, 0, stderr);
      assert.ok(!stderr.includes(PASSWORD));
    }
    startWorker();
    const runs = await settle("approval", "in_doubt");

    assert.deepEqual(runs.flatMap(({ id, result }) => result?.error ? [[id, result.error]] : []), []);
    assert.deepEqual(
      runs.map(({ id, status, result }) => [id, status, result?.content])
        .sort(),
      orders.map((id) => [id, "completed", `closer finished ${id}`]).sort(),
    );
    assert.deepEqual([orders.length, orders.flatMap((order) => ledger.faults(order))], [200, []]);
    await until(
      "an empty queue",
      async () =>
        await cluster.sql(store, "SELECT count(*) FROM troupe_jobs.job WHERE state = 'created'") ===
          "0",
    );
  },
);
