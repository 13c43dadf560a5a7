import { summariserMachine } from "../../actors/agent/window/summariser.ts";
import { type Compile, compilerFor, providedIn } from "../../actors/compile.ts";
import { undo } from "../../actors/steps/undo.ts";
import { asStep, type Embedding, startAtRoot, type StepLogic } from "../../actors/xstate/step_logic.ts";
import type { ResumeCommand } from "../../core/contracts/command.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { Entry, RunRecord, Store, TakenRun } from "../../core/contracts/store.ts";
import {
  ConfigurationError,
  messageOf,
  ReplayDivergenceError,
  StoreError,
  type TroupeError,
} from "../../core/data/errors.ts";
import { Execution } from "../../core/engine/execution.ts";
import type { Harness } from "../../core/engine/harness.ts";
import { failureIn, type Recorded, type RunInput } from "../../core/journal/entries.ts";
import type { Definition, Step } from "../../core/team/definition.ts";
import { loadCel } from "../../core/team/expression.ts";
import type { Team } from "../../core/team/team.ts";
import { cached } from "../../core/util/cached.ts";
import type { DriveOptions } from "../api/options.ts";
import { definedLimits, inputOf, type StoredRun } from "./create_run.ts";
import { loadDeps, type RunDeps } from "./deps.ts";
import { bareFunctionsIn, preflight } from "./preflight.ts";
import { Routes } from "./routes.ts";

/** How this process takes a run up. */
export interface ExecuteOptions extends DriveOptions, Partial<RunDeps> {
  readonly embedding?: Embedding;
  /** The run is taken up in order to undo it. */
  readonly undo?: boolean;
  /** The run is only a test. */
  readonly harness?: Harness;
  /** The team on the route that the run began on, where today's no longer fits it. */
  readonly team?: Team;
}

/** How many waiting runs keep their machines, so that an answer need not replay the record from its start. */
const MOST_KEPT = 32;
/** A shorter record is replayed in less time than a write takes. */
const FEWEST_ENTRIES_KEPT = 32;

const compilerOf = cached(compilerFor);

/** Makes a stored run's machines, and brings them to the end of its record. It writes nothing. */
export class Executions {
  readonly compile: Compile;
  readonly routes: Routes;
  readonly #team: Team;
  readonly #store: Store;
  readonly #model: ModelSpec | undefined;
  readonly #madeWith = new WeakMap<
    Execution,
    { readonly options: ExecuteOptions; readonly version: number }
  >();
  readonly #kept = new Map<string, Execution>();
  /** The runs that began here with `provide`, until they complete. */
  readonly #provided = new Map<string, Step>();

  /** `model` replaces every agent's. */
  constructor(team: Team, store: Store, model: ModelSpec | undefined) {
    this.#team = team;
    this.#store = store;
    this.#model = model;
    this.compile = compilerOf(team);
    this.routes = new Routes(team, store);
  }

  /** The machines at their start. */
  create(stored: StoredRun, options: ExecuteOptions): Execution {
    const { run, entries } = stored;
    const { model = this.#model, tools, embedding, team = this.#team } = options;
    const compile = compilerOf(team);
    const step = this.#stepOf(stored, options);
    const { summaryOnly, provided, functions } = inputOf(stored);
    const definition = team.find(step);
    if (provided && definition && providedIn(definition).length) this.#provided.set(run.id, step);
    const execution = new Execution(run, entries, {
      team,
      store: this.#store,
      compile,
      start: startAtRoot(
        () => summaryOnly ? summariser(team.resolve(step)) : compile(step),
        embedding,
      ),
      startUndo: startAtRoot(() => undo),
      recordedNames: functions && definition && entries.length > 1
        ? recordedNames(team, definition, functions)
        : undefined,
      limits: definedLimits(options.limits),
      model,
      tools,
      undo: options.undo,
      harness: options.harness,
      deps: options.deps,
      secrets: options.secrets,
    });
    this.#madeWith.set(execution, { options, version: this.#team.version });
    return execution;
  }

  /** Checks the team as a start would, and replays. It throws where the team no longer fits the record. */
  replayToHead(stored: StoredRun, given: ExecuteOptions): Promise<Execution> {
    return this.onFittingRoute(stored, given, async (options) => {
      const input = inputOf(stored);
      const definition = options.team.resolve(this.#stepOf(stored, options));
      await preflight(options.team, definition, {
        ...options,
        model: options.model ?? this.#model ?? input.model,
      });
      const lacked = lackedPart(input, definition, options);
      if (lacked) throw new ConfigurationError(`The run "${stored.run.id}" was started with ${lacked}.`);
      const deps = await loadDeps(this.#team, stored.run, input.labels);
      return await this.replay(stored, { ...options, ...deps }, options.undo ? "as it was" : "to go on");
    });
  }

  /** Replays on today's route, or where that no longer fits the record, on the route that the run began on. */
  async onFittingRoute(
    stored: StoredRun,
    options: ExecuteOptions,
    replay: (options: ExecuteOptions & { readonly team: Team }) => Promise<Execution>,
  ): Promise<Execution> {
    try {
      return await replay({ ...options, team: this.#team });
    } catch (misfit) {
      const { route, provided, parent } = inputOf(stored);
      const hasChanged = misfit instanceof ReplayDivergenceError ||
        !this.#team.find(this.#stepOf(stored, options));
      if (!hasChanged || route === undefined || provided || (options.harness && !parent)) throw misfit;
      try {
        return await replay({ ...options, step: stored.run.name, team: await this.routes.teamOn(route) });
      } catch (error) {
        if (error instanceof StoreError || error instanceof ReplayDivergenceError) throw error;
        const Misfit = (misfit as TroupeError).constructor as typeof ReplayDivergenceError;
        throw new Misfit(`${messageOf(misfit)} It cannot go on as it began either. ${messageOf(error)}`);
      }
    }
  }

  /**
   * A run that is to go on retries the failures that ended it. Which those are shows only once the machines have
   * heard them all, so it is then replayed again without them.
   */
  async replay(
    stored: StoredRun,
    options: ExecuteOptions,
    purpose: "to go on" | "as it was" | "strictly",
  ): Promise<Execution> {
    let retry: ReadonlySet<string> | undefined;
    for (;;) {
      const execution = this.create(stored, options);
      retry ??= new Set(execution.journal.projection.retried);
      const error = await execution.replay(retry, purpose === "strictly").catch((error) => error);
      const mayRetry = !error && purpose === "to go on";
      const more: string[] = mayRetry ? execution.unhandledFailures().filter((key) => !retry!.has(key)) : [];
      if (!error && !more.length) return execution;
      execution.discard();
      if (error) throw error;
      retry = new Set([...retry, ...more]);
    }
  }

  /**
   * As `replayToHead`, for a run in the store. A resume or an undo that awaits it is part of the options. `known`
   * is what came with its claim.
   */
  async restore(
    record: RunRecord,
    given: ExecuteOptions,
    known?: Omit<TakenRun, "record">,
  ): Promise<Execution> {
    const kept = this.#kept.get(record.id);
    this.#kept.delete(record.id);
    const from = kept?.inbox.count ?? 0;
    const isAsked = record.commands > from && (record.status === "pending" || record.status === "running");
    const commands = isAsked
      ? known?.commands?.slice(from) ?? await this.#store.commands(record.id, from)
      : [];
    const resumes = commands.filter((command): command is ResumeCommand =>
      command.type === "resume" || command.type === "undo"
    );
    if (kept && !resumes.length && this.#fits(kept, given) && await this.#catchUp(kept)) {
      const { deps } = await loadDeps(this.#team, record, kept.input.labels, kept.secrets);
      kept.subject = { ...kept.subject, deps };
      return kept;
    }
    kept?.discard();
    const stored = await this.read(record, known?.entries);
    // One that an owner has taken up since, or failed to, is spent.
    const spentAt = stored.entries.findLastIndex(({ type }) => type.startsWith("run."));
    const open = resumes.filter(({ seq }) => seq > spentAt);
    const asked = open.length > 0 && {
      undo: given.undo || open.some(({ type }) => type === "undo"),
      limits: Object.assign({}, ...open.map(({ limits }) => limits), definedLimits(given.limits)),
    };
    return await this.replayToHead(stored, { ...given, ...asked });
  }

  /** The machines as far as they still fit the record, for a run that is only to be ended. */
  async salvage(record: RunRecord, options: ExecuteOptions): Promise<Execution> {
    await loadCel();
    const stored = await this.read(record);
    const fitting = await this.onFittingRoute(
      stored,
      options,
      (each) => this.replay(stored, each, "as it was"),
    ).catch(() => {});
    if (fitting) return fitting;
    const execution = this.create(stored, options);
    await execution.replay(execution.journal.projection.retried).catch(() => {});
    return execution;
  }

  /** Whether the store has nothing that the execution lacks. */
  async isAtHead({ id, journal: { entries } }: Execution): Promise<boolean> {
    const tail = await this.#store.entries(id, entries.length - 1);
    return tail.length === 1 && tail[0].time === entries.at(-1)!.time;
  }

  async read(run: RunRecord, known?: readonly Entry[]): Promise<StoredRun> {
    const entries = known ?? await this.#store.entries(run.id);
    if (entries[0]?.type === "run.started") return { run, entries };
    throw new StoreError(`The journal of the run "${run.id}" is damaged: it lacks its first entry.`);
  }

  /** Lets go of an execution that no process is carrying on. One that only waits may be kept for its answer. */
  release(execution: Execution): void {
    const { id, journal, dispatcher, halted, haltListeners } = execution;
    if (journal.projection.result?.status === "completed") this.#provided.delete(id);
    const onlyWaits = dispatcher.idle && journal.entries.at(-1)!.type === "run.waiting" &&
      execution.onlyWaits;
    // A user's machine may hold timers and connections, which a waiting run must not.
    const isInert = !halted && !haltListeners.size && !this.#madeWith.get(execution)!.options.embedding &&
      !execution.hasResumption;
    if (!onlyWaits || !isInert || journal.entries.length < FEWEST_ENTRIES_KEPT) return execution.discard();
    this.#kept.get(id)?.discard();
    this.#kept.set(id, execution);
    if (this.#kept.size <= MOST_KEPT) return;
    const [oldest] = this.#kept.values();
    this.#kept.delete(oldest.id);
    oldest.discard();
  }

  /** Brings kept machines to the end of the record, unless it has anything that only a whole replay can tell. */
  async #catchUp(kept: Execution): Promise<boolean> {
    const { id, journal: { entries }, dispatcher } = kept;
    const [last, ...tail] = await this.#store.entries(id, entries.length - 1) as Recorded[];
    if (last?.time !== entries.at(-1)!.time) return false;
    if (!tail.length) return true;
    const isInScript = [...dispatcher.open.values()].some(({ stage }) => stage === "performing");
    const isPlain = (entry: Recorded): boolean =>
      !failureIn(entry) && (entry.type !== "run.resumed" || !entry.data.detail);
    if (isInScript || !tail.every(isPlain)) return false;
    return await kept.catchUp(tail).then(() => !kept.unhandledFailures().length, () => false);
  }

  /** Whether this process has all that a run was started with. */
  async canCarry(record: RunRecord): Promise<boolean> {
    const stored = await this.read(record);
    return !lackedPart(inputOf(stored), this.#team.find(this.#stepOf(stored, {})), {});
  }

  #stepOf({ run }: StoredRun, { step }: ExecuteOptions): Step {
    return step ?? this.#provided.get(run.id) ?? run.name;
  }

  #fits(kept: Execution, options: ExecuteOptions): boolean {
    const { options: before, version } = this.#madeWith.get(kept)!;
    const { tools = [], step = this.#provided.get(kept.id) ?? kept.name } = options;
    const ownTools = (before.tools ?? []).filter((tool) =>
      typeof tool !== "string" || !kept.input.tools?.includes(tool)
    );
    return version === this.#team.version && !options.limits && !options.embedding && !options.undo &&
      options.model === before.model && this.#team.find(step) === this.#team.find(before.step ?? step) &&
      tools.length === ownTools.length && tools.every((tool, index) => tool === ownTools[index]);
  }
}

/** A bundler renames functions, so one whose recorded name is gone is known by its position. */
function recordedNames(
  team: Team,
  definition: Definition,
  recorded: readonly string[],
): Map<Definition, string> {
  const functions = bareFunctionsIn(team, definition);
  const names = new Set(functions.map(({ name }) => name));
  if (functions.length !== recorded.length || recorded.every((name) => names.has(name))) return new Map();
  return new Map(functions.map((each, index) => [each, recorded[index]]));
}

/** What a run was started with and these options lack. A store cannot keep it, and without it the run would be another. */
function lackedPart(
  { ownTools = [], ownKey, provided = [] }: RunInput,
  definition: Definition | undefined,
  { tools = [], model }: ExecuteOptions,
): string | undefined {
  const given = tools.map((tool) => typeof tool === "string" ? tool : tool.name);
  const tool = ownTools.find((name) => !given.includes(name));
  const step = provided.find((name) => !definition || !providedIn(definition).includes(name));
  const lack = (part: string, option: string): string =>
    `${part}. Give that again, in the option "${option}"`;
  if (tool !== undefined) return lack(`the tool "${tool}"`, "tools");
  if (step !== undefined) return lack(`a replacement for "${step}"`, "step");
  return ownKey && !model ? lack("a model that has its own apiKey", "model") : undefined;
}

function summariser(agent: Definition): StepLogic {
  if (agent.type === "agent") return asStep(agent, summariserMachine(agent));
  throw new ConfigurationError(`Only an agent can write a summary, and "${agent.name}" is none.`);
}
