import { summariserMachine } from "../../actors/agent/summariser.ts";
import { type Compile, compilerFor } from "../../actors/compile.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Lease, RunRecord, Store } from "../../core/contracts/store.ts";
import type { Definition, Step } from "../../core/team/definition.ts";
import { ConfigurationError, FrameworkEngineError, StoreError } from "../../core/data/errors.ts";
import { Execution } from "../../core/engine/execution.ts";
import { toEvent } from "../../core/engine/entries.ts";
import { asStep, type StepLogic } from "../../core/engine/step.ts";
import type { Team } from "../../core/team/team.ts";
import type { CarryOptions, RunRequest } from "../api/options.ts";
import { createRun, definedLimits, inputOf, type StoredRun } from "./create_run.ts";
import { EventBus } from "./event_bus.ts";
import { type Client, type Ending, type HandleOptions, RunHandle, type Work } from "./handle.ts";
import { preflight } from "./preflight.ts";
import { LeasedRun, type Terms } from "./leased_run.ts";
import { LeaseRenewer } from "./lease_renewer.ts";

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
  readonly events: EventBus;
  readonly tenures: LeaseRenewer;
  readonly #handles = new Set<RunHandle>();
  readonly #closing = new AbortController();

  constructor(team: Team, store: Store, { model, leaseMs = LEASE_MS }: RunnerSettings) {
    this.team = team;
    this.store = store;
    this.model = model;
    this.leaseMs = leaseMs;
    this.compile = compilerFor(team);
    this.events = new EventBus(team, store);
    this.tenures = new LeaseRenewer(store, leaseMs);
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
  async draft(runId: string, step: Step, request: RunRequest): Promise<StoredRun> {
    const definition = this.team.resolve(step);
    const asked = { ...request, model: request.model ?? this.model };
    await preflight(this.team, definition, asked);
    return createRun(runId, definition.name, asked, this.team.secrets);
  }

  async start(runId: string, step: Step, request: RunRequest, client: Client): Promise<Ending> {
    const stored = await this.draft(runId, step, request);
    const lease = this.newLease(runId);
    await this.store.create(stored.run, stored.entries, { owner: lease.owner, ttlMs: this.leaseMs });
    this.events.publish(toEvent(runId, stored.entries[0])!, client);
    return await this.hold(this.execute(stored, { ...request, step }, client), lease, {}, client);
  }

  async find(runId: string): Promise<RunRecord> {
    const record = await this.store.get(runId);
    if (record) return record;
    throw new StoreError(`There is no run "${runId}" in ${this.store.location}.`, { code: "not_found" });
  }

  /** Checks the team as a start would, and takes its machines through a record. It writes nothing. */
  async replayToHead(stored: StoredRun, carry: Carry, client: Client): Promise<Execution> {
    const model = carry.model ?? this.model ?? inputOf(stored).model;
    await preflight(this.team, this.team.resolve(carry.step ?? stored.run.name), { ...carry, model });
    const execution = this.execute(stored, carry, client);
    try {
      await execution.replay.play(stored.entries);
      return execution;
    } catch (error) {
      execution.discard();
      throw error;
    }
  }

  execute(stored: StoredRun, carry: Carry, client: Client): Execution {
    const { step = stored.run.name, model = this.model, tools, budget, strict } = carry;
    return new Execution(stored.run, stored.entries, {
      team: this.team,
      store: this.store,
      logic: () => inputOf(stored).summaryOnly ? summariser(this.team.resolve(step)) : this.compile(step),
      publish: (event) => this.events.publish(event, client),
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
    const tenure = new LeasedRun(execution, lease, terms);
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
