import type { ModelSpec, ProviderSettings } from "../contracts/provider.ts";
import type {
  AgentDefinition,
  Limits,
  Policy,
  StoredBudget,
  WorkflowDefinition,
} from "../team/definition.ts";
import type { TeamDefinition } from "./declared.ts";
import { parseDuration } from "../util/duration.ts";
import { isRecord } from "../util/json.ts";
import { splitModelId } from "../team/models.ts";
import type { Reading } from "./dialects.ts";
import type { Path } from "./document.ts";
import type { Report } from "./report.ts";
import type { AgentEntry } from "./schema/agent.ts";
import type { ModelEntry, ProviderEntry } from "./schema/model.ts";
import type { WorkflowEntry } from "./schema/workflow.ts";
import { absolute } from "./servers.ts";

/** Takes the place of a model that could not be read, so that its agent is not also blamed for having none. */
const STAND_IN_MODEL = "local/rules";

/** Turns what was read into definitions. */
export class Converter {
  readonly #reading: Reading;
  readonly #report: Report;
  readonly #dir: string;
  readonly #taken = new Set<string>();
  readonly #defaultModel: ModelSpec | undefined;

  constructor(reading: Reading, report: Report, dir: string) {
    this.#reading = reading;
    this.#report = report;
    this.#dir = dir;
    this.#defaultModel = this.#model(reading.entries.defaults?.model, ["defaults", "model"], undefined);
  }

  team(mcpServers: TeamDefinition["mcpServers"]): TeamDefinition {
    const { entries, defaultAgent, defaultSession, modelTimeoutMs } = this.#reading;
    const agents = (entries.agents ?? []).flatMap((agent, index) =>
      this.#claim(agent.name, ["agents", index]) ? [this.#agent(agent, ["agents", index])] : []
    );
    const workflows = (entries.workflows ?? [])
      .filter(({ name }, index) => this.#claim(name, ["workflows", index]))
      .map(toWorkflow);
    const providers = Object.entries(entries.providers ?? {})
      .map(([name, settings]) => [name, providerSettings(settings)]);
    return {
      ...camelKeys<object>({
        defaultModel: this.#defaultModel,
        defaultAgent,
        defaultSession,
        modelTimeoutMs,
      }),
      providers: Object.fromEntries(providers),
      plugins: this.#paths(entries.plugins) ?? [],
      mcpServers,
      toolSettings: entries.tool_settings ?? {},
      limits: camelKeys<Limits>(entries.limits ?? {}),
      agents: [...agents, ...this.#standIns()],
      workflows,
      policies: (entries.policies ?? []).map((policy) => camelKeys<Policy>(policy)),
      ...entries.budgets && { budgets: entries.budgets.map((budget) => camelKeys<StoredBudget>(budget)) },
      ...entries.concurrency && { concurrency: entries.concurrency as TeamDefinition["concurrency"] },
      ...entries.retention && { retentionMs: parseDuration(entries.retention) },
      ...entries.embeddings && { embeddings: entries.embeddings },
      ...entries.schedules && { schedules: entries.schedules },
    };
  }

  #claim(name: string, path: Path): boolean {
    const taken = `The name ${JSON.stringify(name)} is taken. Each agent and workflow needs its own.`;
    const mistake = !name ? "The name is empty. Write one." : this.#taken.has(name) ? taken : undefined;
    if (mistake) this.#report.problem(this.#reading.original([...path, "name"]), mistake);
    this.#taken.add(name);
    return !mistake;
  }

  /** A workflow too broken to read keeps its name, so that whatever refers to it is not blamed. */
  #standIns(): AgentDefinition[] {
    const written = [this.#report.written(["workflows"])].flat();
    const names = new Set(written.map((entry) => isRecord(entry) ? entry.name : undefined));
    return [...names].filter((name) => typeof name === "string").filter((name) =>
      name && !this.#taken.has(name)
    )
      .map((name) => ({ type: "agent", name, model: STAND_IN_MODEL }));
  }

  #agent(entry: AgentEntry, path: Path): AgentDefinition {
    const { fallback, context, memory, planning } = entry;
    const model = this.#model(entry.model, [...path, "model"], this.#defaultModel);
    const inherited = model ?? this.#defaultModel;
    return camelKeys({
      type: "agent",
      ...entry,
      model,
      fallback: fallback?.map((spare, index) => this.#model(spare, [...path, "fallback", index], inherited)),
      context: context && camelKeys(context),
      memory: isRecord(memory) ? camelKeys(memory) : memory,
      skills: this.#paths(entry.skills),
      knowledge: this.#paths(entry.knowledge),
      planning: planning && camelKeys({
        type: "tree_of_thought",
        ...planning,
        model: this.#model(planning.model, [...path, "planning", "model"], inherited),
      }),
    });
  }

  /** A map that names no model takes the id of `inherited`. */
  #model(entry: ModelEntry | undefined, path: Path, inherited: ModelSpec | undefined): ModelSpec | undefined {
    if (typeof entry === "string") return entry.trim() || inherited;
    const original = this.#reading.original(path);
    if (!entry) return this.#report.blames(original) ? STAND_IN_MODEL : undefined;
    const { litellm_model, provider, model_name = "", ...settings } = entry;
    const prefix = provider?.trim().toLowerCase() ||
      (model_name.includes("/") ? "" : splitModelId(model_name).provider);
    const id = litellm_model?.trim() || (prefix ? `${prefix}/${model_name}` : model_name).trim() ||
      (typeof inherited === "object" ? inherited.id : inherited);
    if (!id) this.#report.lack(original, "Name the model with litellm_model, or set defaults.model.");
    return camelKeys<ModelSpec>({ id: id ?? STAND_IN_MODEL, ...settings });
  }

  #paths(paths: string[] | undefined): string[] | undefined {
    return paths?.map((path) => absolute(this.#dir, path));
  }
}

function providerSettings(entry: ProviderEntry): ProviderSettings {
  const prices = Object.entries(entry.prices ?? {}).map(([model, price]) => [model, camelKeys(price)]);
  return camelKeys({ ...entry, prices: entry.prices && Object.fromEntries(prices) });
}

/** The maps in a workflow's lists, such as a graph's edges, have keys of ours too. */
function toWorkflow(entry: WorkflowEntry): WorkflowDefinition {
  const members = Object.entries(entry.type === "graph" ? { edges: [], ...entry } : entry).map((
    [key, value],
  ) => [
    key,
    Array.isArray(value) ? value.map((item) => isRecord(item) ? camelKeys(item) : item) : value,
  ]);
  return camelKeys(Object.fromEntries(members));
}

/** Renames one level of our own keys, and drops those without a value. What lies below may be the user's. */
function camelKeys<T>(entry: object): T {
  const camel = (key: string): string => key.replace(/_(\w)/g, (_match, letter) => letter.toUpperCase());
  const given = Object.entries(entry).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([key, value]) => [camel(key), value])) as T;
}
