// Three workers at work, and more that have started and wait to take the place of one that is killed.
import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "../../simulation/random.ts";
import type { Site } from "./team.ts";
import { type Heard, startWorker, type Worker } from "./workers.ts";

const AT_WORK = 3;
const SPARES = 2;
/** How long a kill waits for a worker to be inside a run, before it takes one that is not. */
const PATIENCE_MS = 5000;

export class Fleet {
  readonly workers: Worker[] = [];
  /** Those that a blackhole or a failover is being tried on, which a kill would cut short. */
  readonly spared = new Set<Worker>();
  readonly heard: Heard[] = [];
  readonly crashes: string[] = [];
  warnings = "";
  kills = 0;
  killsInsideRuns = 0;
  readonly #spares: Promise<Worker>[];
  readonly #start: () => Promise<Worker>;

  constructor(server: () => string, site: Omit<Site, "store">) {
    this.#start = async () => {
      const worker = await startWorker(server, site, this.heard);
      if (!worker.hasEnded) return worker;
      await worker[Symbol.asyncDispose]();
      // It opened the store in the middle of a failover.
      if (worker.stderr.includes("StoreError")) return await sleep(1000).then(this.#start);
      throw new Error(`A worker could not start: ${worker.stderr}`);
    };
    this.#spares = Array.from({ length: AT_WORK }, this.#start);
  }

  async fill() {
    while (this.workers.length < AT_WORK) {
      const next = this.#spares.shift()!;
      if (this.#spares.length < SPARES) this.#spares.push(this.#start());
      this.workers.push((await next).work());
    }
  }

  get exposed() {
    return this.workers.filter((worker) => !this.spared.has(worker));
  }

  /** Counting events, not time, spreads the kills over the runs on a machine of any speed. */
  async kill(random: Random) {
    const events = this.heard.length + random.int(1, 30);
    const busy = () => this.exposed.filter(({ runs }) => runs.size);
    const deadline = Date.now() + PATIENCE_MS;
    while ((this.heard.length < events || !busy().length) && Date.now() < deadline) await sleep(5);
    await sleep(random.int(0, 8));
    const victim = random.pick(...(busy().length ? busy() : this.exposed));
    this.workers.splice(this.workers.indexOf(victim), 1);
    await this.#end(victim);
    this.kills++;
    // By now all that it printed has been read.
    if (victim.runs.size) this.killsInsideRuns++;
    await this.fill();
  }

  async #end(worker: Worker) {
    if (worker.hasEnded) this.crashes.push(`A worker ended by itself: ${worker.stderr}`);
    await worker[Symbol.asyncDispose]();
    this.warnings += worker.stderr;
  }

  async [Symbol.asyncDispose]() {
    const spares = await Promise.all(this.#spares.splice(0));
    await Promise.all([...this.workers.splice(0), ...spares].map((worker) => this.#end(worker)));
  }
}
