import type { Entry } from "../contracts/store.ts";
import {
  blame,
  errorFrom,
  failureOf,
  FrameworkEngineError,
  isStoreAway,
  type TroupeError,
} from "../data/errors.ts";
import type { Wait } from "../data/result.ts";
import { type EntryData, failureIn, type Recorded, type Site } from "../journal/entries.ts";
import type { Journal } from "../journal/journal.ts";
import { afterPromises } from "../util/tick.ts";
import type { Inbox } from "./inbox.ts";
import { type Effect, Request, type Settle } from "./request.ts";
import { isForAPerson } from "./wait_kinds.ts";

/**
 * Stands between the machines and the world. It holds their requests while the record is replayed. After that it
 * performs each one, and has the outcome stored before the machine hears it. A request that must wait stays open.
 */
export class Dispatcher {
  /** The requests that have not been settled, by key. */
  readonly open: Map<string, Request> = new Map();
  /** The keys of requests whose actors were stopped first. */
  readonly withdrawn: Set<string> = new Set();
  /** What effects are still doing about their stored entries. The run is not given up before it is done. */
  readonly followUps: Set<Promise<unknown>> = new Set();
  /** The entry that was delivered last. */
  latest: Pick<Entry, "seq" | "time"> | undefined;
  /** Whether the outcomes come from the record. */
  isReplaying = false;
  readonly #journal: Journal;
  readonly #inbox: Inbox;
  readonly #onChange: () => void;
  readonly #waiting = new Map<Request, Wait>();
  /** Timers and signals that have ended, until their machines hear of it. Those of the other kind wait their turn. */
  readonly #racing = new Map<Request, Wait["kind"]>();
  #unstarted: Request[] = [];
  #unrecordedWithdrawals: Request[] = [];
  #phase: "held" | "live" | "draining" = "held";
  #halt: TroupeError | undefined;
  #performing = 0;
  #recording = 0;
  #withdrawing = 0;
  #busy = 0;
  #scheduled = false;
  #waitsChanged = false;
  /** Set while a function goes on from the last outcome. The next must wait, or their order would be chance. */
  #settling: PromiseWithResolvers<void> | undefined;
  #whenSettled: (() => void)[] = [];
  #heldBack: (() => void)[] = [];

  /** `onChange` hears that a wait has begun, or that nothing more will start without help. */
  constructor(journal: Journal, inbox: Inbox, onChange: () => void) {
    this.#journal = journal;
    this.#inbox = inbox;
    this.#onChange = onChange;
  }

  /** Whether nothing is in flight, and nothing more will start without help. */
  get idle(): boolean {
    if (this.#recording || this.#withdrawing || this.#busy || this.#scheduled || this.#settling) return false;
    if (!this.#performing) return true;
    if (this.#performing > this.#waiting.size) return false;
    return new Set(Array.from(this.#waiting.keys(), ({ effect }) => effect.outer).filter(Boolean)).size ===
      this.#performing;
  }

  /** Whether the run is on its way back to the workers. */
  get isDraining(): boolean {
    return this.#phase === "draining";
  }

  /** The requests that wait, each with its wait. */
  get waiting(): ReadonlyMap<Request, Wait> {
    return this.#waiting;
  }

  /** Resolves once every function has gone as far as it can. It is unset where they all have. */
  get settling(): Promise<void> | undefined {
    return this.#settling?.promise;
  }

  /** Holds all other outcomes back until the promises that are due have run, and then calls `then`. */
  settle(then: () => void): void {
    this.#whenSettled.push(then);
    if (this.#settling) return;
    this.#settling = Promise.withResolvers();
    this.#afterPromises();
  }

  /** An effect with a call that waits is not idle during this work, nor while it goes on from there. */
  busyWith<T>(work: Promise<T>): Promise<T> {
    this.#busy++;
    return work.finally(() => this.settle(() => this.#busy--));
  }

  ask(site: Site, effect: Effect, settle: Settle): Request {
    const request = new Request(site, effect, settle);
    this.open.set(site.key, request);
    this.#unstarted.push(request);
    this.#schedule();
    return request;
  }

  withdraw(request: Request): void {
    if (request.stage === "closed") return;
    const { key } = request.site;
    const { started, waiting } = this.#journal.projection.effects.get(key) ?? {};
    const mayHaveActed = request.stage === "performing" && request.effect.onStop;
    const isSettling = request.stage === "recording";
    const reason = new FrameworkEngineError("The step was stopped.", { code: "cancelled" });
    if (!isSettling) request.effect.onStop?.(reason);
    if (started || waiting || mayHaveActed || isSettling) this.#unrecordedWithdrawals.push(request);
    this.withdrawn.add(key);
    request.abort(reason);
    this.#move(request, "closed");
  }

  deliver(request: Request, outcome: Recorded | TroupeError): void {
    if (request.stage === "closed") return;
    this.#move(request, "closed");
    request.settle(outcome);
  }

  /** Delivers an entry: as an error, where it is one that fails its step. */
  hear(request: Request, entry: Recorded, thrown?: TroupeError): void {
    const failure = failureIn(entry);
    this.latest = entry;
    this.deliver(request, failure ? errorFrom(failure, thrown) : entry);
  }

  goLive(): void {
    if (this.#phase === "held") this.#phase = "live";
    this.#waitsChanged = true;
    this.#schedule();
  }

  /** Starts nothing more until it goes live again. */
  hold(): void {
    this.#phase = "held";
  }

  /** Forgets what each request waits for, as another process has taken the run further. */
  forgetWaits(): void {
    for (const request of this.#waiting.keys()) {
      request.effect.onWait?.(false);
      this.#askAgain(request);
    }
  }

  /** Lets what is in flight finish, and starts nothing more. */
  drain(): void {
    if (this.#phase === "live") this.#phase = "draining";
    this.#schedule();
  }

  /** Ends the waits that the inbox has an answer, a signal or an expiry for, the earliest first. */
  resolveWaits(): void {
    this.#waitsChanged = false;
    if (this.#phase !== "live" || this.#halt) return;
    const due: { request: Request; wait: Wait; at: number }[] = [];
    this.#waiting.forEach((wait, request) => {
      const at = this.#inbox.resolutionOf(wait)?.at;
      if (at !== undefined) due.push({ request, wait, at });
    });
    for (const { request, wait } of due.sort((a, b) => a.at - b.at)) {
      const resolution = this.#inbox.resolutionOf(wait);
      if (!resolution) continue;
      if (!isForAPerson(wait)) {
        const [racing = wait.kind] = this.#racing.values();
        if (racing !== wait.kind) break;
        this.#racing.set(request, wait.kind);
      }
      this.#inbox.take(wait, resolution);
      request.effect.onWait?.(false);
      this.#record(request, resolution.entry, "");
    }
  }

  /** Fails every request, now and later, so that the machines unwind and hand up the State they had reached. */
  halt(reason: TroupeError): void {
    this.#halt = reason;
    for (const request of this.open.values()) if (request.stage === "performing") request.abort(reason);
    this.#schedule();
  }

  #afterPromises(): void {
    afterPromises(() => {
      for (const then of this.#whenSettled.splice(0)) then();
      if (this.#whenSettled.length) return this.#afterPromises();
      this.#settling!.resolve();
      this.#settling = undefined;
      while (!this.#settling && this.#heldBack.length) this.#heldBack.shift()!();
      this.#schedule();
    });
  }

  #inTurn(delivery: () => void): void {
    if (this.#settling) this.#heldBack.push(delivery);
    else delivery();
  }

  #move(request: Request, stage: Request["stage"]): void {
    if (request.stage === "performing") this.#performing--;
    if (request.stage === "recording") this.#recording--;
    if (request.stage === "waiting") this.#waiting.delete(request);
    if (stage === "performing") this.#performing++;
    if (stage === "recording") this.#recording++;
    if ((stage === "closed" || stage === "waiting") && this.#racing.delete(request)) {
      this.#waitsChanged = true;
    }
    if (stage === "closed") this.open.delete(request.site.key);
    if (stage === "closed" || stage === "asked") this.#schedule();
    request.stage = stage;
  }

  /** Effects start once the machines are at rest, so that none runs inside a transition. */
  #schedule(): void {
    if (this.#scheduled || (this.#phase === "held" && !this.#halt)) return;
    this.#scheduled = true;
    Promise.resolve().then(this.#advance);
  }

  readonly #advance = (): void => {
    this.#scheduled = false;
    if (this.#halt) {
      // An outcome on its way to the store is delivered first: the work was done.
      if (this.#recording || this.#settling) return;
      for (const request of this.open.values()) {
        request.effect.onStop?.(this.#halt);
        this.deliver(request, this.#halt);
      }
      return;
    }
    if (this.#phase === "held" || this.#settling) return;
    if (this.#unrecordedWithdrawals.length) this.#recordWithdrawals();
    // What was stopped may have taken effect, and what starts next must be able to see that.
    if (this.#withdrawing) return;
    if (this.#phase === "live") { for (const request of this.#unstarted.splice(0)) this.#start(request); }
    const waitsChanged = this.#waitsChanged && this.#waiting.size > 0;
    if (waitsChanged) this.resolveWaits();
    if (waitsChanged || this.idle) this.#onChange();
  };

  #recordWithdrawals(): void {
    for (const { site } of this.#unrecordedWithdrawals.splice(0)) {
      this.#withdrawing++;
      // The journal has halted the run where this fails.
      this.#journal.append(site, { type: "effect.withdrawn", data: {} }).catch(() => {}).then(() => {
        this.#withdrawing--;
        this.#schedule();
      });
    }
  }

  #start(request: Request): void {
    if (request.stage !== "asked" || this.#halt) return;
    const wait = this.#journal.projection.effects.get(request.site.key)?.waiting?.wait;
    if (!wait) return void this.#perform(request);
    this.#move(request, "waiting");
    this.#waiting.set(request, wait);
    this.#waitsChanged = true;
    request.effect.onWait?.(true);
  }

  async #perform(request: Request): Promise<void> {
    const { effect, site } = request;
    this.#move(request, "performing");
    let hash = "";
    try {
      hash = effect.hash?.() ?? "";
      const outcome = await effect.perform(request);
      if (!request.aborted) this.#record(request, outcome, hash);
    } catch (cause) {
      if (request.aborted) return;
      // That is no outcome of the step, and must not be replayed as one.
      if (isStoreAway(cause)) return this.#journal.fail(cause);
      const thrown = blame(`The step "${site.path.join(" > ")}"`, cause);
      this.#record(request, { type: "effect.failed", data: { error: failureOf(thrown) }, thrown }, hash);
    }
  }

  #record(request: Request, entry: EntryData & { readonly thrown?: TroupeError }, hash: string): void {
    const goesOn = entry.type === "wait.opened" || entry.type === "wait.ended";
    this.#move(request, "recording");
    const untrusted = !goesOn && request.effect.marks?.().untrusted;
    if (untrusted) this.#journal.note(request.site, { type: "effect.marked", data: { untrusted } });
    // A replay skips what has no hash, and the calls that an effect makes are answered when it is performed again.
    this.#journal.append(request.site, entry, { hash: request.effect.outer ? undefined : hash }).then(
      (recorded) => {
        this.#followUp(request.effect.afterRecord?.(recorded));
        this.#inTurn(() => goesOn ? this.#askAgain(request) : this.hear(request, recorded, entry.thrown));
      },
      (cause) => this.#inTurn(() => this.deliver(request, blame("The store", cause))),
    );
  }

  #followUp(work: Promise<void> | undefined): void {
    if (!work) return;
    const done: Promise<unknown> = work.catch(() => {}).then(() => this.followUps.delete(done));
    this.followUps.add(done);
  }

  #askAgain(request: Request): void {
    if (request.stage === "closed") return;
    this.#unstarted.push(request);
    this.#move(request, "asked");
  }
}
