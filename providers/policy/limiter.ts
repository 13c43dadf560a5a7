import type { ProviderSettings } from "../../core/contracts/provider.ts";
import type { LLMProviderError } from "../../core/data/errors.ts";
import type { TokenUsage } from "../../core/data/result.ts";
import {
  type Amount,
  type Charge,
  covers,
  EMPTY,
  GRANT_MS,
  type Ledger,
  RENEW_MS,
  takeTurn,
  type Turn,
} from "./ledger.ts";

/** Rewrites the ledger that all processes share. It calls `change` again where another wrote first. */
export type UpdateLedger = (change: (ledger: Ledger | undefined) => Ledger | undefined) => Promise<unknown>;

/** Ends a call. Its usage, where it has any, replaces the guess that admitted it. */
type Release = (usage?: TokenUsage) => void;

/** A call in the queue, which it leaves as it starts or fails. */
interface Waiter {
  readonly need: Amount;
  start(release: Release): void;
  fail(error: unknown): void;
}

/** What is left of the requests and tokens that the ledger has charged. Tokens go below 0 after a low guess. */
interface Credit {
  readonly chargedUntil: number;
  requests: number;
  tokens: number;
}

/** How often a process that waits looks for room: where other processes may make some, and where only time can. */
const POLL_MS = 50;
const SLOW_POLL_MS = 500;
/** A run's next call often follows its last this closely, and one write then tells of both. */
const LINGER_MS = 100;
/** A call that comes this soon after a grant shows that more are likely. */
const BUSY_MS = 20;
/** A 429 that asks for longer may be about one model's quota for the day, which is no reason to stop the rest. */
const LONGEST_PAUSE_MS = 30_000;
const USUAL_PAUSE_MS = 1000;

/**
 * Admits this process's calls in the order they came, within limits that hold over any minute for all processes.
 * It takes a grant from their ledger, starts calls on that for a moment, and gives back what it has not used.
 */
export class Limiter {
  readonly #id = crypto.randomUUID();
  readonly #limits: Amount;
  readonly #update: UpdateLedger;
  readonly #queue = new Set<Waiter>();
  /** The credits that the ledger has yet to hear the end of. */
  readonly #unsettled = new Set<Credit>();
  #credit: Credit = { chargedUntil: 0, requests: 0, tokens: 0 };
  /** By `performance.now()`. There is none during a sync, a pause or another process's wait. */
  #grantEnds = -Infinity;
  #slotsHeld = 0;
  #slotsInUse = 0;
  #pausedUntil = 0;
  #alarm: { readonly at: number; readonly timer: ReturnType<typeof setTimeout> } | undefined;
  #syncing: Promise<void> | undefined;
  /** Something has happened that the sync under way may have missed. */
  #hasNews = false;
  #isClosed = false;

  constructor(
    { maxConcurrency, requestsPerMinute, tokensPerMinute }: ProviderSettings,
    update: UpdateLedger,
  ) {
    this.#limits = {
      slots: maxConcurrency || 0,
      requests: requestsPerMinute || 0,
      tokens: tokensPerMinute || 0,
    };
    this.#update = update;
  }

  admit(guessTokens: () => number, signal: AbortSignal): Promise<Release> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const { slots, requests, tokens } = this.#limits;
      const abort = (): void => {
        waiter.fail(signal.reason);
        this.#sync();
      };
      const leaving = <Value>(end: (value: Value) => void) => (value: Value): void => {
        signal.removeEventListener("abort", abort);
        this.#queue.delete(waiter);
        end(value);
      };
      const waiter: Waiter = {
        need: { slots: slots && 1, requests: requests && 1, tokens: tokens && guessTokens() },
        start: leaving(resolve),
        fail: leaving(reject),
      };
      signal.addEventListener("abort", abort);
      this.#queue.add(waiter);
      // A call behind others changes nothing, unless they are about to start.
      if (this.#queue.size === 1 || this.#syncing) this.#advance();
    });
  }

  /** After a 429, holds back the calls of every process. */
  pause({ retryAfterMs }: Pick<LLMProviderError, "retryAfterMs">): void {
    const until = Date.now() + Math.min(retryAfterMs || USUAL_PAUSE_MS, LONGEST_PAUSE_MS);
    this.#pausedUntil = Math.max(this.#pausedUntil, until);
    this.#sync();
  }

  /** Gives back what it holds, so that no other process has to take it for dead first. */
  async close(): Promise<void> {
    this.#isClosed = true;
    if (this.#alarm || this.#syncing) this.#sync();
    while (this.#syncing) await this.#syncing;
  }

  #advance(): void {
    if (performance.now() < this.#grantEnds) this.#startCalls();
    if (this.#queue.size) this.#sync();
    else if (!this.#syncing) this.#planSync();
  }

  #startCalls(): void {
    const credit = this.#credit;
    for (const waiter of this.#queue) {
      const { need } = waiter;
      const { requests, tokens } = credit;
      if (!covers({ slots: this.#slotsHeld - this.#slotsInUse, requests, tokens }, need)) return;
      this.#slotsInUse += need.slots;
      credit.requests -= need.requests;
      credit.tokens -= need.tokens;
      waiter.start((usage) => {
        this.#slotsInUse -= need.slots;
        if (usage && this.#limits.tokens) {
          credit.tokens += need.tokens - usage.inputTokens - usage.outputTokens;
          this.#unsettled.add(credit);
        }
        this.#advance();
      });
    }
  }

  /** For when no call waits: to give back what is not in use, or else to show that the calls in flight live. */
  #planSync(): void {
    const owes = this.#slotsHeld > this.#slotsInUse || this.#unsettled.size > 0;
    const isAwaited = this.#grantEnds === -Infinity;
    if (owes) this.#syncIn(isAwaited ? 0 : Math.max(0, this.#grantEnds - performance.now()) + LINGER_MS);
    else if (this.#slotsInUse) this.#syncIn(RENEW_MS);
  }

  #syncIn(delayMs: number): void {
    const at = performance.now() + delayMs;
    if (this.#alarm && this.#alarm.at <= at) return;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = { at, timer: setTimeout(() => this.#sync(), delayMs) };
  }

  #sync(): void {
    this.#hasNews = this.#syncing !== undefined;
    if (this.#hasNews) return;
    clearTimeout(this.#alarm?.timer);
    this.#alarm = undefined;
    this.#syncing = this.#report().then((turn) => this.#accept(turn), (error) => this.#recover(error));
  }

  /** Ends the grant, and asks for the next. */
  async #report(): Promise<Turn> {
    const wantsSpare = performance.now() < this.#grantEnds + BUSY_MS;
    this.#grantEnds = -Infinity;
    // They are sent once: a write that seems to fail may have worked, and nothing may be given back twice.
    const corrections = Array.from(this.#unsettled, settle);
    this.#unsettled.clear();
    let turn!: Turn;
    await this.#update((ledger = EMPTY) => {
      const own = { id: this.#id, slotsInUse: this.#slotsInUse, pausedUntil: this.#pausedUntil };
      turn = takeTurn(
        ledger,
        { ...own, waiting: this.#queue, wantsSpare, corrections },
        this.#limits,
        Date.now(),
      );
      this.#slotsHeld = this.#slotsInUse + turn.granted.slots;
      return JSON.stringify(turn.ledger) === JSON.stringify(ledger) ? ledger : turn.ledger;
    });
    return turn;
  }

  #accept({ ledger, granted: { requests, tokens }, chargedUntil, isReusable }: Turn): void {
    this.#syncing = undefined;
    const credit = this.#credit = { chargedUntil, requests, tokens };
    const hasUntoldPause = this.#pausedUntil > ledger.pausedUntil;
    if (!hasUntoldPause && ledger.pausedUntil <= Date.now()) this.#startCalls();
    if (credit.requests || credit.tokens) this.#unsettled.add(credit);
    if (isReusable) this.#grantEnds = performance.now() + GRANT_MS;

    const isInLine = ledger.members.some(({ id, next }) => id === this.#id && next);
    const isAlone = ledger.members.every(({ id }) => id === this.#id);
    if (hasUntoldPause || (this.#hasNews && (this.#queue.size || this.#isClosed))) this.#sync();
    else if (isInLine) this.#syncIn(isAlone ? SLOW_POLL_MS : POLL_MS);
    else this.#planSync();
  }

  /** Calls wait for a store that is away, as they could otherwise pass the limits. */
  #recover(error: unknown): void {
    this.#syncing = undefined;
    if (!this.#isClosed && (this.#queue.size || this.#slotsInUse)) return this.#syncIn(SLOW_POLL_MS);
    for (const waiter of this.#queue) waiter.fail(error);
  }
}

/** The correction that a credit calls for. It leaves the credit empty. */
function settle(credit: Credit): Charge {
  const correction = [credit.chargedUntil, -credit.requests, -credit.tokens] as const;
  credit.requests = credit.tokens = 0;
  return correction;
}
