// The ways in which orders reach the shop. Each carries on from whatever a kill has left.
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunResult, Troupe } from "../../mod.ts";
import { ledgerIn } from "./ledger.ts";

export interface Life {
  door: "library" | "batch" | "server";
  dir: string;
  store: string;
  /** The address of the MCP server, where orders are insured. */
  carrier?: string;
  /** It takes no new order. */
  last?: boolean;
}

const WORKFLOW = "delivered_order";
const CUSTOMERS = ["ann", "bob"];

/** The orders of one customer, or the batches, that are not yet finished. */
function* turnsOf(name: string, { dir, last }: Life) {
  const ledger = ledgerIn(dir);
  const finished = ledger.lines().filter(({ order, what }) => what === "finished" && order.startsWith(name));
  for (let turn = finished.length + 1; !last || ledger.has(`${name}-${turn}`, "begun"); turn++) {
    ledger.note(`${name}-${turn}`, "begun");
    yield `${name}-${turn}`;
    ledger.note(`${name}-${turn}`, "finished");
  }
}

/** Another order may have woken it meanwhile, by settling a doubt that the two share. */
async function resume(troupe: Troupe, runId: string): Promise<RunResult> {
  for (let tries = 1;; tries++, await sleep(25)) {
    try {
      return await troupe.resume(runId).result;
    } catch (error) {
      if (error.code !== "conflict" || tries === 400) throw error;
    }
  }
}

/** Ends a run's first wait, and carries the run on. */
async function endWait(troupe: Troupe, dir: string, order: string, { runId, waiting: [wait] }: RunResult) {
  if (wait.kind === "child") {
    const child = await troupe.runs.get(wait.childId);
    if (child.status === "waiting") await endWait(troupe, dir, order, child);
    return await resume(troupe, runId);
  }
  if (wait.signalKey) {
    await troupe.publish("cleared", order, order, { idempotencyKey: order });
    return await resume(troupe, runId);
  }
  if (wait.kind === "signal") {
    return await troupe.signal(runId, "carrier", order, { idempotencyKey: order }).result;
  }
  if (wait.kind !== "timer") {
    // Another order may have settled a doubt that the two share.
    return await troupe.answer(runId, ledgerIn(dir).decide(order, wait)).result.catch((error) =>
      error.code === "conflict" && wait.tool === "restock" ? resume(troupe, runId) : Promise.reject(error)
    );
  }
  await sleep(Math.max(0, Date.parse(wait.expiresAt!) - Date.now()));
  return await resume(troupe, runId);
}

export async function throughLibrary(troupe: Troupe, life: Life) {
  const tools = life.carrier ? ["carrier"] : [];
  await Promise.all(CUSTOMERS.map(async (session) => {
    for (const order of turnsOf(session, life)) {
      const run = await troupe.store.get(order)
        ? troupe.resume(order)
        : troupe.run(WORKFLOW, order, { runId: order, session, variables: { order }, tools });
      await run.accepted;
      ledgerIn(life.dir).note(order, "accepted", order);
      let result = await run.result;
      while (result.status === "waiting") result = await endWait(troupe, life.dir, order, result);
      if (result.error) throw new Error(`${order} is ${result.status}: ${result.error.message}`);
    }
  }));
}

export async function throughBatches(troupe: Troupe, life: Life) {
  for (const batch of turnsOf("batch", life)) {
    const items = [1, 2, 3].map((index) => `${batch}-${index}`)
      .map((order) => ({ id: order, message: order, variables: { order } }));
    const out = join(life.dir, `${batch}.jsonl`);
    while ((await troupe.batch(WORKFLOW, items, { out, concurrency: 2 })).completed < items.length) {
      const runs = await troupe.runs.list({ name: WORKFLOW, limit: items.length });
      const failed = runs.find(({ error }) => error);
      if (failed) throw new Error(`${failed.message} is ${failed.status}: ${failed.error!.message}`);
      const waiting = runs.filter(({ status }) => status === "waiting");
      await Promise.all(waiting.map((run) => endWait(troupe, life.dir, run.message!, run)));
    }
  }
}

/** Runs are in the background, so the server's worker takes over those of the last server by itself. */
export async function throughServer(troupe: Troupe, life: Life) {
  const { serve } = await import("../../apps/server/mod.ts");
  const ledger = ledgerIn(life.dir);
  await using server = await serve(() => Promise.resolve(troupe), { port: 0 });

  async function ask(path: string, body?: object, key?: string) {
    const headers = { "content-type": "application/json", ...key && { "idempotency-key": key } };
    const response = await fetch(
      server.url + path,
      body && { method: "POST", headers, body: JSON.stringify(body) },
    );
    const text = await response.text();
    // A run may have moved on since it was read.
    if (!response.ok && response.status !== 409) throw new Error(`${path} gave ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  async function finish(order: string, runId: string) {
    const path = `/runs/${runId}`;
    for (let run = await ask(path); run.status !== "completed"; run = await ask(path)) {
      const [wait] = run.status === "waiting" ? run.waiting : [];
      if (run.error && run.error.code !== "worker_lost") throw new Error(`${order}: ${run.error.message}`);
      if (run.error || wait?.kind === "timer") await ask(`${path}/resume`, {});
      else if (wait?.kind === "child") await finish(order, wait.child_id);
      else if (wait?.signal_key) {
        await ask("/signals/cleared", { key: order, payload: order }, order);
      } else if (wait?.kind === "signal") await ask(`${path}/signals/carrier`, { payload: order }, order);
      else if (wait) {
        const { id, ...answer } = ledger.decide(order, wait);
        await ask(`${path}/approvals/${id}`, answer);
      }
      await sleep(25);
    }
  }

  await Promise.all(CUSTOMERS.map(async (session) => {
    for (const order of turnsOf(session, life)) {
      const start = { name: WORKFLOW, message: order, session_id: session, variables: { order } };
      const { run_id: runId } = await ask("/runs", start, order);
      ledger.note(order, "accepted", runId);
      await finish(order, runId);
      // Five kills in a row fail a child too, and a parent that never asks for its result goes on.
      for (const child of await troupe.runs.list({ idPrefix: `${runId}-` })) {
        if (child.error?.code === "worker_lost") ledger.note(order, "child failed");
        await finish(order, child.runId);
      }
    }
  }));
}
