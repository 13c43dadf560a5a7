import { usableClientTools } from "../../actors/agent/calls/client_tools.ts";
import { providedIn } from "../../actors/compile.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Lease, RunRecord, Store } from "../../core/contracts/store.ts";
import { FrameworkEngineError, StoreError } from "../../core/data/errors.ts";
import { joinMarks, NO_MARKS, UNTRUSTED_INPUT } from "../../core/data/marks.ts";
import { hasEnded } from "../../core/data/result.ts";
import type { Budget } from "../../core/engine/budget.ts";
import type { Step } from "../../core/team/definition.ts";
import { askForMarks, ownToolsOf } from "../../core/team/past_marks.ts";
import type { Team } from "../../core/team/team.ts";
import type { RunRequest } from "../api/options.ts";
import { checkMessages, createRun, newRun, type StoredRun } from "./create_run.ts";
import { loadDeps, type RunDeps } from "./deps.ts";
import { EventBus } from "./event_bus.ts";
import { type ExecuteOptions, Executions } from "./executions.ts";
import { givesOutput } from "./gives_output.ts";
import { type Client, type Ending, type HandleOptions, RunHandle, type Work } from "./handle.ts";
import { LeaseRenewer } from "./lease_renewer.ts";
import { type Claim, LeasedRun, type Relatives } from "./leased_run.ts";
import { Notices } from "./notices.ts";
import { checkInput, preflight } from "./preflight.ts";

export interface RunnerSettings {
  /** Replaces every agent's model. */
  readonly model?: ModelSpec;
  readonly leaseMs?: number;
}

/** A run's dealings with its children and its parent are commands, which the driver is given and does not import. */
type FamilyClass = new (runner: Runner, claim: Claim, budget: Budget | undefined) => Relatives;

const LEASE_MS = 6000;

/** The one path by which the library, the command line, the server and the workers run anything. */
export class Runner {
  readonly team: Team;
  readonly store: Store;
  readonly model: ModelSpec | undefined;
  readonly leaseMs: number;
  readonly executions: Executions;
  readonly events: EventBus;
  readonly leases: LeaseRenewer<LeasedRun>;
  readonly notices: Notices;
  readonly #Family: FamilyClass;
  readonly #handles = new Set<RunHandle>();
  readonly #closing = new AbortController();

  constructor(team: Team, store: Store, { model, leaseMs = LEASE_MS }: RunnerSettings, Family: FamilyClass) {
    this.#Family = Family;
    this.team = team;
    this.store = store;
    this.model = model;
    this.leaseMs = leaseMs;
    this.executions = new Executions(team, store, model);
    this.events = new EventBus(team, store);
    this.leases = new LeaseRenewer(store, leaseMs);
    this.notices = new Notices(team, store, this.closing);
  }

  /** Aborts when the Troupe closes. */
  get closing(): AbortSignal {
    return this.#closing.signal;
  }

  /** Starts work, and gives the handle that watches and cancels it. */
  open(runId: string, options: HandleOptions, work: Work): RunHandle {
    const handle = new RunHandle(
      runId,
      options,
      (delta) => givesOutput(this.team, delta),
      this.closing.aborted ? refuseClosed : work,
    );
    const forget = (): void => void this.#handles.delete(handle);
    this.#handles.add(handle);
    handle.ending.then(forget, forget);
    return handle;
  }

  /** Checks what is asked, and writes it down as a run that no store has yet. */
  async draft(
    runId: string,
    step: Step,
    request: RunRequest,
    withDeps = false,
  ): Promise<StoredRun & RunDeps> {
    const definition = this.team.resolve(step);
    const messages = request.messages && checkMessages(request.messages);
    const own = messages &&
      [
        ...ownToolsOf(this.team, [definition]),
        ...request.tools?.filter((tool) => typeof tool !== "string") ?? [],
      ];
    const given = request.marks ?? (messages && await askForMarks(this.team, messages, this.closing, own));
    const isUntrusted = "untrustedInput" in definition && definition.untrustedInput;
    const marks = joinMarks(isUntrusted ? UNTRUSTED_INPUT : NO_MARKS, given);
    const clientTools = usableClientTools(this.team, definition, request);
    const asked = { ...request, messages, marks, clientTools, model: request.model ?? this.model };
    const { functions } = await preflight(this.team, definition, asked);
    const ownKey = typeof request.model === "object" && request.model.apiKey !== undefined;
    const route = await this.executions.routes.keep(definition);
    const run = newRun(runId, definition.name, asked);
    if (!request.variablesUnknown && !request.summaryOnly) await checkInput(definition, request.variables);
    const { deps, secrets } = withDeps
      ? await loadDeps(this.team, run, run.labels)
      : { deps: undefined, secrets: this.team.secrets };
    return {
      ...createRun(run, asked, { provided: providedIn(definition), functions, ownKey, route }, secrets),
      deps,
      secrets,
    };
  }

  /** Adds a run to the store, leased to this process. */
  async create({ run, entries, audit }: StoredRun): Promise<Lease> {
    const lease = this.newLease(run.id);
    await this.store.create(run, entries, { owner: lease.owner, ttlMs: this.leaseMs }, audit);
    return lease;
  }

  async find(runId: string): Promise<RunRecord> {
    const record = await this.store.get(runId);
    if (record) return record;
    throw new StoreError(`There is no run "${runId}" in ${this.store.location}.`, { code: "not_found" });
  }

  newLease(runId: string): Lease {
    return { runId, owner: this.store.coordinator.newOwner() };
  }

  /** Carries a run that this process has claimed, until it ends, waits or is handed back. */
  async hold(claim: Claim, { budget }: ExecuteOptions, client: Client): Promise<Ending> {
    const { execution, lease: { runId } } = claim;
    const relatives = new this.#Family(this, claim, budget);
    const run = new LeasedRun(claim, {
      budget,
      relatives,
      publish: (event) => execution.harness ? client.publish(event) : this.events.publish(event, client),
      expectBlocking: () => this.leases.expectBlocking(),
      notify: (name) => this.notices.send({ runId, name, attempts: 0 }),
    });
    this.leases.add(run);
    const forgetStreamed = run.background ? this.events.keepStreamed(runId) : undefined;
    client.accept(runId, run);
    const ending = await run.run().finally(() => {
      forgetStreamed?.();
      this.leases.remove(run);
      this.executions.release(execution);
    });
    // Where this fails, a timer has a worker do it.
    if (execution.input.parent && hasEnded(ending.result)) await relatives.tellParent().catch(() => {});
    return ending;
  }

  /** Cancels the runs in the foreground, and hands back those in the background. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const run of this.leases.list()) if (run.background) run.handBack("now");
    for (const handle of this.#handles) handle.cancel();
    await Promise.allSettled([
      ...Array.from(this.#handles, ({ ending }) => ending),
      ...this.leases.list().map((run) => run.run()),
    ]);
    await this.notices.settle();
  }
}

function refuseClosed(): Promise<never> {
  return Promise.reject(new FrameworkEngineError("The Troupe is closed.", { code: "cancelled" }));
}
