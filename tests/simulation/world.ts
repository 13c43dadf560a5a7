import { memoryStore } from "../../plugins/stores/mod.ts";
import { Ledger } from "./ledger.ts";
import type { Change, Plan } from "./plan.ts";
import { type Random, randomFrom } from "./random.ts";

/** Faults stop after this many of a kind, so that every run has the chance to end. */
const MOST_FAULTS = { crash: 5, stall: 2, storeFails: 2, actionFails: 8, modelFails: 6, meddling: 4 };

/** All that outlives a process. */
export class World {
  store = memoryStore();
  readonly ledger = new Ledger();
  readonly plan: Plan;
  readonly random: Random;
  readonly faults = { crash: 0, stall: 0, storeFails: 0, actionFails: 0, modelFails: 0, meddling: 0 };
  /** The instants so far at which a crash could have come: one before each write, and one after. */
  instants = 0;
  /** Called at each of those, for people to get in the way. */
  onInstant = () => {};
  /** Set near the end, when no more faults come. */
  isSettling = false;

  constructor(plan: Plan) {
    this.plan = plan;
    this.random = randomFrom(~plan.seed);
  }

  /** Whether a fault of this kind comes here. */
  strikes(kind: keyof typeof MOST_FAULTS, share = 1) {
    const strikes = !this.isSettling && this.faults[kind] < MOST_FAULTS[kind] &&
      this.random.chance(this.plan.rates[kind] * share);
    if (strikes) this.faults[kind]++;
    return strikes;
  }
}

/** A process, as its tools and its model see it. */
export interface Link {
  readonly world: World;
  readonly change: Change | undefined;
  readonly alive: boolean;
  readonly stalled: boolean;
  crash(when: string): void;
  requireAlive(): void;
}
