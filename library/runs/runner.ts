import { summariserMachine } from "../../actors/agent/summariser.ts";
import { type Compile, compilerFor } from "../../actors/compile.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Lease, RunRecord, Store } from "../../core/contracts/store.ts";
import type { Definition, Step } from "../../core/definition.ts";
import { ConfigurationError, FrameworkEngineError, StoreError } from "../../core/errors.ts";
import { Execution } from "../../core/run/execution.ts";
import { toEvent } from "../../core/run/facts.ts";
import { asStep, type StepLogic } from "../../core/run/step.ts";
import type { Team } from "../../core/team.ts";
import type { CarryOptions, Commission } from "../options.ts";
import { definedLimits, type Dossier, draftRun, inputOf } from "./draft.ts";
import { Feed } from "./feed.ts";
import { type Client, type Ending, type HandleOptions, RunHandle, type Work } from "./handle.ts";
import { preflight } from "./preflight.ts";
import { Tenure, type Terms } from "./tenure.ts";
import { Tenures } from "./tenures.ts";

export interface RunnerSettings {
  /** Replaces every agent's model. */
  readonly model?: ModelSpec;
  readonly leaseMs?: number;
}

/** How this process takes a run up. */
export interface Carry extends CarryOptions {
  /** Default: whatever has the run's name. */
  readonly step?: Step;
  readonly strict?: boolean;
}

const LEASE_MS = 6000;

/** The one path by which the library, the command line, the server and the workers run anything. */
export class Runner {
  readonly team: Team;
  readonly store: Store;
  readonly model: ModelSpec | undefined;
  readonly leaseMs: number;
  readonly compile: Compile;
  readonly feed: Feed;
  readonly tenures: Tenures;
  readonly #handles = new Set<RunHandle>();
  readonly #closing = new AbortController();

  constructor(team: Team, store: Store, { model, leaseMs = LEASE_MS }: RunnerSettings) {
    this.team = team;
    this.store = store;
    this.model = model;
    this.leaseMs = leaseMs;
    this.compile = compilerFor(team);
    this.feed = new Feed(team, store);
    this.tenures = new Tenures(store, leaseMs);
  }

  /** Aborts when the Troupe closes. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Starts work, and gives the handle that watches and cancels it. */
  open(runId: string, options: HandleOptions, work: Work): RunHandle {
    const handle = new RunHandle(runId, options, this.closing.aborted ? refuseClosed : work);
    const forget = (): void => void this.#handles.delete(handle);
    this.#handles.add(handle);
    handle.ending.then(forget, forget);
    return handle;
  }

  /** Checks what is asked, and writes it down as a run that no store has yet. */
  async draft(runId: string, step: Step, commission: Commission): Promise<Dossier> {
    const definition = this.team.resolve(step);
    const asked = { ...commission, model: commission.model ?? this.model };
    await preflight(this.team, definition, asked);
    return draftRun(runId, definition.name, asked, this.team.secrets);
  }

  async start(runId: string, step: Step, commission: Commission, client: Client): Promise<Ending> {
    const dossier = await this.draft(runId, step, commission);
    const lease = this.newLease(runId);
    await this.store.create(dossier.run, dossier.entries, { owner: lease.owner, ttlMs: this.leaseMs });
    this.feed.publish(toEvent(runId, dossier.entries[0])!, client);
    return await this.hold(this.execute(dossier, { ...commission, step }, client), lease, {}, client);
  }

  async find(runId: string): Promise<RunRecord> {
    const record = await this.store.get(runId);
    if (record) return record;
    throw new StoreError(`There is no run "${runId}" in ${this.store.location}.`, { code: "not_found" });
  }

  /** Checks the team as a start would, and takes its machines through a record. It writes nothing. */
  async rehearse(dossier: Dossier, carry: Carry, client: Client): Promise<Execution> {
    const model = carry.model ?? this.model ?? inputOf(dossier).model;
    await preflight(this.team, this.team.resolve(carry.step ?? dossier.run.name), { ...carry, model });
    const execution = this.execute(dossier, carry, client);
    try {
      await execution.replay.play(dossier.entries);
      return execution;
    } catch (error) {
      execution.discard();
      throw error;
    }
  }

  execute(dossier: Dossier, carry: Carry, client: Client): Execution {
    const { step = dossier.run.name, model = this.model, tools, budget, strict } = carry;
    return new Execution(dossier.run, dossier.entries, {
      team: this.team,
      store: this.store,
      logic: () => inputOf(dossier).summaryOnly ? summariser(this.team.resolve(step)) : this.compile(step),
      publish: (event) => this.feed.publish(event, client),
      limits: definedLimits(carry.limits),
      model,
      tools,
      budget,
      strict,
      parent: client.embedding,
    });
  }

  newLease(runId: string): Lease {
    return { runId, owner: crypto.randomUUID() };
  }

  /** Carries a run that this process has claimed, until it ends, waits or is handed back. */
  async hold(execution: Execution, lease: Lease, terms: Terms, client: Client): Promise<Ending> {
    const tenure = new Tenure(execution, lease, terms);
    this.tenures.add(tenure);
    client.accept(execution);
    try {
      return await tenure.ending;
    } finally {
      this.tenures.remove(tenure);
    }
  }

  /** Cancels the runs in the foreground, and hands back those in the background. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const tenure of this.tenures.list()) {
      if (tenure.background) tenure.execution.halt({ status: "pending" });
    }
    for (const handle of this.#handles) handle.cancel();
    await Promise.allSettled([...this.#handles, ...this.tenures.list()].map(({ ending }) => ending));
  }
}

function summariser(agent: Definition): StepLogic {
  if (agent.type === "agent") return asStep(agent, summariserMachine(agent));
  throw new ConfigurationError(`Only an agent can write a summary, and "${agent.name}" is none.`);
}

function refuseClosed(): Promise<never> {
  return Promise.reject(new FrameworkEngineError("The Troupe is closed.", { code: "cancelled" }));
}
