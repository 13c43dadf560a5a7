import {
  ConfigurationError,
  type Content,
  type Run,
  type RunOptions,
  type Troupe,
  TroupeError,
} from "../../mod.ts";
import { refusalFor } from "../view/mod.ts";
import { audienceOf, type Caller } from "./access/caller.ts";
import { Capacity } from "./capacity.ts";
import { withDrains } from "./draining.ts";
import { messageOf } from "../errors.ts";
import { HttpError, toHttpError } from "./errors.ts";
import type { HandlerOptions } from "./options.ts";
import { TeamGeneration } from "./team_generation.ts";

const MAX_RUNS = 5000;

/** A place among the active runs. It keeps its team open through a reload. */
export interface Place {
  readonly troupe: Troupe;
  leave(backgroundRunId?: string): void;
}

/** What every route works through: the team that is being served just now, and the room for its runs. */
export class TeamHost {
  /** Why the latest config is not the one being served. */
  configError: string | null = null;
  readonly #options: HandlerOptions;
  readonly #capacity: Capacity;
  /** The current generation, and the earlier ones that still have work. */
  readonly #generations = new Set<TeamGeneration>();
  #current: TeamGeneration | HttpError = new HttpError(503, "unavailable", "The server is starting.");

  constructor(options: HandlerOptions) {
    const { maxRuns = MAX_RUNS, worker } = options;
    requireCount("maxRuns", maxRuns);
    if (worker && worker.concurrency !== undefined) requireCount("worker.concurrency", worker.concurrency);
    this.#options = options;
    this.#capacity = new Capacity(maxRuns);
  }

  /** It throws where there is no team to serve. */
  get generation(): TeamGeneration {
    if (this.#current instanceof HttpError) throw this.#current;
    return this.#current;
  }

  get troupe(): Troupe {
    return this.generation.troupe;
  }

  get isServing(): boolean {
    return this.#current instanceof TeamGeneration;
  }

  /** Throws what a client is told where there is no team to serve. */
  requireTeam(): void {
    if (this.#current instanceof HttpError) throw this.#current;
  }

  /** Serves a team from now on. The one before is closed once its runs have ended. */
  serve(troupe: Troupe): void {
    const { worker, waitUntil } = this.#options;
    const report = (error: unknown): void => this.report(error);
    const served = withDrains(troupe, this.#options, report);
    const generation = new TeamGeneration(served, waitUntil ? false : worker, report);
    this.#generations.add(generation);
    this.#replace(generation);
    this.configError = null;
  }

  /** Answers 503 from now on. */
  refuse(code: string, detail: string, forOperators?: string): void {
    this.#replace(new HttpError(503, code, detail, { forOperators }));
  }

  /** Gives the runs under way time to end. Then it cancels those in the foreground, and hands the others back. */
  async close(graceMs: number): Promise<void> {
    this.refuse("unavailable", "The server is shutting down.");
    const generations = [...this.#generations];
    const deadline = setTimeout(
      () => Promise.allSettled(generations.map(({ troupe }) => troupe.close())),
      graceMs,
    );
    await Promise.allSettled(generations.map((generation) => generation.end()));
    clearTimeout(deadline);
  }

  /** Takes a place, or refuses at the cap. */
  async admit(): Promise<Place> {
    const { generation } = this;
    generation.enter();
    await this.#capacity.take(generation.troupe.store).catch((error) => {
      generation.leave();
      throw error;
    });
    const leave = (backgroundRunId?: string): void => {
      this.#capacity.giveBack(backgroundRunId);
      generation.leave();
    };
    return { troupe: generation.troupe, leave };
  }

  /** Starts a run in the foreground, and resolves once the store has taken it. */
  async start(name: string, message: Content, options: RunOptions): Promise<Run> {
    const { troupe, leave } = await this.admit();
    const run = troupe.run(name, message, { onEvent: ignore, ...options });
    run.result.then(() => leave(), () => leave());
    await run.accepted;
    return run;
  }

  /** Has `add` put a run in the background, where there is room for one. */
  async enqueue<Added extends { runId: string }>(add: (troupe: Troupe) => Promise<Added>): Promise<Added> {
    const { troupe, leave } = await this.admit();
    let added: Added | undefined;
    try {
      return added = await add(troupe);
    } finally {
      leave(added?.runId);
    }
  }

  /** Turns an error into what a caller may read. The log gets what that leaves out. */
  explain(error: unknown, caller: Caller): HttpError {
    const { status, code, message, extras } = toHttpError(error);
    const told = error instanceof TroupeError ? refusalFor(audienceOf(caller), error).message : message;
    if (code === "internal" || told !== message) this.report(error);
    const detail = caller.operator ? extras.forOperators ?? told : told;
    return new HttpError(status, code, this.redact(detail), extras);
  }

  report(error: unknown): void {
    const { onError = console.error } = this.#options;
    onError(this.redact(error instanceof Error && error.stack || messageOf(error)));
  }

  redact(text: string): string {
    const { apiKey } = this.#options;
    for (const { troupe } of this.#generations) text = troupe.redact(text);
    return apiKey ? text.replaceAll(apiKey, "[redacted]") : text;
  }

  #replace(next: TeamGeneration | HttpError): void {
    const last = this.#current;
    this.#current = next;
    if (last instanceof HttpError) return;
    last.end().catch((error) => this.report(error)).finally(() => this.#generations.delete(last));
  }
}

/** A run with a listener keeps no events. */
function ignore(): void {}

function requireCount(name: string, value: number): void {
  if (Number.isInteger(value) && value >= 1) return;
  throw new ConfigurationError(`${name} must be a whole number from 1 up, not ${value}.`);
}
