// Places orders, and ends their waits as people and other systems would. It never helps a run that is stuck.
import { setTimeout as sleep } from "node:timers/promises";
import type { RunRecord, SubmitOptions, Troupe, Wait } from "../../../mod.ts";
import { ledgerIn } from "../ledger.ts";

/** A run stands still where nothing becomes of it for so long, or where it has changed hands too often to end. */
const PATIENCE_MS = 60_000;
const MOST_VERSIONS = 500;
const POLL_MS = 400;

export type Fate = { kind: "completed" } | { kind: "lost" | "stood still" | "failed"; why: string };

export class Operator {
  readonly fates = new Map<string, Fate>();
  longestPauseMs = 0;
  /** How often a run had lost five workers in a row, and was resumed as its error asks. */
  resumes = 0;
  /** When it last saw any run change. */
  #movedAt = Date.now();
  readonly #troupe: Troupe;
  readonly #ledger: ReturnType<typeof ledgerIn>;

  constructor(troupe: Troupe, dir: string) {
    this.#troupe = troupe;
    this.#ledger = ledgerIn(dir);
  }

  /** Resolves once the order has a fate. */
  async place(name: string, order: string, options: SubmitOptions = {}) {
    const submit = () =>
      this.#troupe.queue.submit(name, order, { ...options, runId: order, variables: { order } });
    // A conflict is a try whose reply was lost.
    while (await submit().then(() => false, (error) => error.code !== "conflict" && passes(error))) {
      await sleep(POLL_MS);
    }
    this.fates.set(order, await this.#follow(order));
  }

  async #follow(order: string): Promise<Fate> {
    for (let [changedAt, last] = [Date.now(), ""];; await sleep(POLL_MS)) {
      try {
        const runs = await this.#withChild(order);
        const [run, state] = [runs.at(-1), runs.map(({ version }) => version).join()];
        if (!run) return { kind: "lost", why: "it was accepted, and the store does not have it" };
        if (runs[0].status === "completed") return { kind: "completed" };
        if (state !== last) [this.#movedAt, changedAt, last] = [Date.now(), Date.now(), state];
        // It may be behind others. If it has been forgotten, that shows once they have all ended.
        if (run.status === "pending") changedAt = this.#movedAt;
        this.longestPauseMs = Math.max(this.longestPauseMs, Date.now() - changedAt);
        const { error, waiting = [] } = run.result ?? {};
        if (Date.now() - changedAt > PATIENCE_MS || run.version > MOST_VERSIONS) {
          return {
            kind: "stood still",
            why: `${run.id} is ${run.status} ${waiting.map(({ kind }) => kind)}`,
          };
        }
        if (run.status === "waiting") await this.#end(order, run, waiting);
        else if (run.status !== "failed") continue;
        else if (error!.code !== "worker_lost") return { kind: "failed", why: error!.message };
        else await this.#troupe.queue.resume(run.id).then(() => this.resumes++);
      } catch (error) {
        if (!passes(error)) throw error;
      }
    }
  }

  /** The order's run, and then the child that it waits for. */
  async #withChild(runId: string): Promise<RunRecord[]> {
    const run = await this.#troupe.store.get(runId);
    const wait = run?.status === "waiting" && run.result!.waiting.find((wait) => wait.kind === "child");
    return [...run ? [run] : [], ...wait ? await this.#withChild(wait.childId) : []];
  }

  async #end(order: string, { id, labels }: RunRecord, waits: readonly Wait[]) {
    const { queue } = this.#troupe;
    // Timers and children are the workers' to end.
    const wait = waits.find(({ kind }) => kind !== "timer" && kind !== "child");
    if (!wait) return;
    if (wait.kind !== "signal") await queue.answer(id, this.#ledger.decide(order, wait));
    else if (wait.signalKey) await queue.publish("cleared", order, order, { idempotencyKey: order, labels });
    else await queue.signal(id, "carrier", order, { idempotencyKey: order });
  }
}

/** The store is away, or the run has moved on since it was read. Anything else is thrown. */
function passes(error) {
  if (["store_failed", "conflict", "not_found"].includes(error.code)) return true;
  throw error;
}
