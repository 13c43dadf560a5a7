// Three workers at work, and more that have started and wait to take the place of one that is killed.
import { setTimeout as sleep } from "node:timers/promises";
import type { Random } from "../../simulation/random.ts";
import type { Site } from "./team.ts";
import { type Heard, startWorker, type Worker } from "./workers.ts";

const AT_WORK = 3;
const SPARES = 2;
/** How long a kill waits for a worker to be inside a run, before it takes one that is not. */
const PATIENCE_MS = 5000;
const MOST_EVENTS = 20;
const KEEPER_MS = 8000;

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

  /** The oldest is left alone for its first seconds, as a worker must live for two to take any run over. */
  get exposed() {
    const isKeeper = (worker: Worker) => worker === this.workers[0] && Date.now() - worker.since < KEEPER_MS;
    const unspared = this.workers.filter((worker) => !this.spared.has(worker));
    return unspared.filter((worker) => !isKeeper(worker));
  }

  /** A kill comes just after one of its victim's events, where the next write or effect is near. */
  async kill(random: Random) {
    const marks = new Map(this.workers.map((worker) => [worker, worker.events + random.int(1, MOST_EVENTS)]));
    const due = () =>
      this.exposed.filter((worker) => worker.events >= marks.get(worker)! && worker.runs.size);
    for (const deadline = Date.now() + PATIENCE_MS; !due().length && Date.now() < deadline;) await sleep(2);
    const victim = random.pick(...(due().length ? due() : this.exposed));
    await sleep(random.int(0, 8));
    if (this.spared.has(victim)) return;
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
