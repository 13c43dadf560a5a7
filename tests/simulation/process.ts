// A process is a Troupe that reaches the store and the world through a link. A crash cuts that link for good.
import { createTroupe, type Store, StoreError, type Troupe } from "../../mod.ts";
import { sleep } from "./clock.ts";
import { modelPlugin } from "./model.ts";
import type { Change } from "./plan.ts";
import { declareTeam } from "./team.ts";
import type { Link, World } from "./world.ts";

export const LEASE_MS = 1200;
const WRITES = ["create", "append", "update", "reserve"];

export class Process implements Link {
  readonly name: string;
  readonly world: World;
  readonly change: Change | undefined;
  readonly troupe: Promise<Troupe>;
  alive = true;
  /** It has stood still for longer than its lease, so it may not know that it has lost a run. */
  stalled = false;
  #stall: Promise<void> | undefined;

  constructor(name: string, world: World, change?: Change) {
    this.name = name;
    this.world = world;
    this.change = change;
    this.troupe = this.#start();
  }

  /** What it still does in memory can reach nothing, and winds down. */
  async end() {
    this.alive = false;
    await (await this.troupe).close().catch(() => {});
  }

  crash(when: string) {
    if (!this.alive) return;
    this.world.ledger.note("", `${this.name} CRASHES ${when}`);
    this.end();
  }

  requireAlive() {
    if (!this.alive) throw new StoreError("The process is dead.");
  }

  async #start() {
    const { plan, ledger, store } = this.world;
    const troupe = await createTroupe({
      store: this.#linkTo(store),
      plugins: [modelPlugin(this)],
      defaultModel: { id: "simulated/model", maxTokens: 200 },
      limits: { ...plan.limits, toolTimeoutMs: 300 },
      ...plan.budget && { budgets: [{ name: "all", tokens: plan.budget }] },
      leaseMs: LEASE_MS,
      env: {},
      onWarning: (message) => this.alive && ledger.add("", { is: "warning", message }),
    });
    declareTeam(troupe, this);
    if (plan.background) troupe.queue.work({ graceMs: 0 });
    return troupe;
  }

  #linkTo<Target extends object = Store>(target: Target): Target {
    return new Proxy(target, {
      get: (_target, name: string) => {
        const member = target[name];
        if (name === "timers" || name === "sessions") return member && this.#linkTo(member);
        if (name === "coordinator") {
          return { ...member, join: async (worker) => this.#linkTo(await member.join(worker)) };
        }
        if (typeof member !== "function") return member;
        if (name === "leave") return member.bind(target);
        return (...args) => this.#use(name, args, () => member.apply(target, args));
      },
    });
  }

  async #use(name: string, args, use: () => Promise<unknown>) {
    const { ledger } = this.world;
    if (!WRITES.includes(name)) {
      await this.#travel();
      const result = await use();
      await this.#travel();
      return result;
    }
    const entries = name === "append" ? args[1].map(({ seq, type, key }) => `${seq} ${type} ${key}`) : [];
    const what = entries.join(", ") ||
      (name === "update"
        ? `${args[1].command?.type ?? "a change"} to ${args[1].to?.owner ? "running" : args[1].to}`
        : name);
    await this.#travel();
    if (this.world.random.chance(this.world.plan.rates.slowWrites)) {
      await sleep(this.world.random.int(1, 200));
    }
    await this.#instant(`before ${what}`);
    const result = await use();
    ledger.note(
      args[0].runId ?? args[0].id ?? args[0],
      `${this.name} ${result === false || typeof result === "string" ? "is refused" : "writes"} ${what}`,
    );
    const { error } = name === "append" && result && args[2]?.release?.result || {};
    if (error) ledger.note(args[0].runId, `with ${error.code}: ${error.message}`);
    // Had another process taken the run, this write would have been refused.
    if (error?.code === "conflict") {
      ledger.add(args[0].runId, { is: "broken", check: "a live process keeps its runs", why: error.message });
    }
    await this.#instant("after that");
    await this.#travel();
    return result;
  }

  async #travel() {
    const { random, plan } = this.world;
    if (random.chance(plan.rates.slow / 2)) await sleep(random.pick(1, 2, 3, 40));
    await this.#stall;
    this.requireAlive();
  }

  async #instant(when: string) {
    const { world } = this;
    this.requireAlive();
    if (world.instants++ === world.plan.crashAt || world.strikes("crash", 0.5)) this.crash(when);
    else if (world.strikes("storeFails", 0.5)) {
      world.ledger.note("", `${this.name} LOSES THE STORE ${when}`);
      throw new StoreError("The store is away.", { cause: new Error("No connection.") });
    } else if (world.strikes("stall", 0.5)) {
      world.ledger.note("", `${this.name} STALLS ${when}`);
      this.stalled = true;
      this.#stall = sleep(LEASE_MS * 2);
    }
    world.onInstant();
    await this.#stall;
    this.requireAlive();
  }
}
