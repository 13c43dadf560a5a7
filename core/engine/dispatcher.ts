import { blame, FrameworkEngineError, type TroupeError } from "../data/errors.ts";
import type { Answer } from "../data/result.ts";
import { type EntryData, failureOf, type Recorded } from "./entries.ts";
import type { Journal } from "./journal.ts";
import { type Action, type Effect, Request, type Settle } from "./request.ts";

/**
 * Stands between the machines and the world. It holds their requests while the record is replayed; after that it
 * performs each one, and has the outcome stored before the machine hears it.
 */
export class Dispatcher {
  /** The requests that have not been settled, by key. */
  readonly open: Map<string, Request> = new Map();
  /** The keys of requests whose actors were stopped first. */
  readonly withdrawn: Set<string> = new Set();
  readonly #journal: Journal;
  readonly #onIdle: () => void;
  readonly #answers = new Map<string, Answer>();
  #unstarted: Request[] = [];
  #phase: "replaying" | "live" | "draining" = "replaying";
  #halt: TroupeError | undefined;
  #performing = 0;
  #recording = 0;
  #scheduled = false;

  /** `onIdle` is called when nothing is in flight, and nothing more will start without help. */
  constructor(journal: Journal, onIdle: () => void) {
    this.#journal = journal;
    this.#onIdle = onIdle;
  }

  get idle(): boolean {
    return !this.#performing && !this.#recording && !this.#scheduled;
  }

  ask(effect: Effect, settle: Settle): Request {
    const request = new Request(effect, settle);
    this.open.set(effect.key, request);
    this.#unstarted.push(request);
    this.#schedule();
    return request;
  }

  withdraw(request: Request): void {
    if (request.stage === "closed") return;
    this.withdrawn.add(request.effect.key);
    request.abort(new FrameworkEngineError("The step was stopped.", { code: "cancelled" }));
    this.#move(request, "closed");
  }

  deliver(request: Request, outcome: Recorded | TroupeError): void {
    if (request.stage === "closed") return;
    this.#move(request, "closed");
    request.settle(outcome);
  }

  goLive(): void {
    if (this.#phase === "replaying") this.#phase = "live";
    this.#schedule();
  }

  /** Lets what is in flight finish, and starts nothing more. */
  drain(): void {
    this.#phase = "draining";
    this.#schedule();
  }

  /** Takes an answer, before or after its question is asked. */
  answer(waitId: string, answer: Answer): void {
    this.#answers.set(waitId, answer);
    for (const request of this.open.values()) if ("waitId" in request.effect) this.#unstarted.push(request);
    this.#schedule();
  }

  /** Fails every request, now and later, so that the machines unwind and hand up the State they had reached. */
  halt(reason: TroupeError): void {
    this.#halt = reason;
    for (const request of this.open.values()) if (request.stage === "performing") request.abort(reason);
    this.#schedule();
  }

  #move(request: Request, stage: Request["stage"]): void {
    if (request.stage === "performing") this.#performing--;
    if (request.stage === "recording") this.#recording--;
    if (stage === "performing") this.#performing++;
    if (stage === "recording") this.#recording++;
    if (stage === "closed") {
      this.open.delete(request.effect.key);
      this.#schedule();
    }
    request.stage = stage;
  }

  /** Effects start once the machines are at rest, so that none runs inside a transition. */
  #schedule(): void {
    if (this.#scheduled || (this.#phase === "replaying" && !this.#halt)) return;
    this.#scheduled = true;
    Promise.resolve().then(this.#advance);
  }

  readonly #advance = (): void => {
    this.#scheduled = false;
    if (this.#halt) {
      // An outcome on its way to the store is delivered first: the work was done.
      if (this.#recording) return;
      for (const request of this.open.values()) this.deliver(request, this.#halt);
      return;
    }
    if (this.#phase === "live") {
      for (const request of this.#unstarted.splice(0)) this.#start(request);
    }
    if (this.idle) this.#onIdle();
  };

  #start(request: Request): void {
    const { effect } = request;
    if (request.stage !== "asked" || this.#halt) return;
    if ("perform" in effect) return void this.#perform(request, effect);
    const answer = this.#answers.get(effect.waitId);
    if (answer) this.#record(request, effect.answered(answer), "");
  }

  async #perform(request: Request, action: Action): Promise<void> {
    this.#move(request, "performing");
    let hash = "";
    try {
      hash = action.hash?.() ?? "";
      const outcome = await action.perform(request);
      if (!request.aborted) this.#record(request, outcome, hash);
    } catch (cause) {
      const error = blame(`The step "${action.path.join(" > ")}"`, cause);
      if (!request.aborted) {
        this.#record(request, { type: "effect.failed", data: { error: failureOf(error) } }, hash, error);
      }
    }
  }

  #record(request: Request, fact: EntryData, hash: string, error?: TroupeError): void {
    this.#move(request, "recording");
    this.#journal.append(request.effect, fact, { hash }).then(
      (entry) => this.deliver(request, error ?? entry),
      (cause) => this.deliver(request, blame("The store", cause)),
    );
  }
}
