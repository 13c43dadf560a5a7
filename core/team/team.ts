import { secretsSentTo } from "../config/secrets.ts";
import type { Adapter } from "../contracts/adapter.ts";
import type { Use } from "../contracts/code.ts";
import type { Link, Pattern } from "../contracts/pattern.ts";
import type { Capability, Middleware, Plugin } from "../contracts/plugin.ts";
import type { ModelSpec, Provider } from "../contracts/provider.ts";
import type { ConcurrencyLimit } from "../contracts/store.ts";
import type { Tool, Toolset } from "../contracts/tool.ts";
import { ConfigurationError } from "../data/errors.ts";
import { type KnownKeys, requireKnownKeys } from "../util/keys.ts";
import { suggest } from "../util/suggest.ts";
import type {
  AgentDefinition,
  Definition,
  FunctionDefinition,
  Limits,
  MachineDefinition,
  Policy,
  Schedule,
  Step,
  StoredBudget,
  WorkflowDefinition,
} from "./definition.ts";
import { frozen } from "./frozen.ts";
import { ADAPTER_KEYS, PATTERN_KEYS, PROVIDER_KEYS, TOOL_KEYS, TOOLSET_KEYS } from "./keys.ts";
import { type Model, ProviderRegistry, splitModelId } from "./models.ts";
import { Registry } from "./registry.ts";
import { Secrets } from "./secrets.ts";
import {
  codeDefinition,
  definitionOf,
  isStep,
  isToolObject,
  isWorkflow,
  looseAgentOf,
  nameOf,
  TOOLSET_SEPARATOR,
} from "./steps.ts";

export interface TeamSettings {
  readonly defaultModel?: ModelSpec;
  readonly limits?: Limits;
  readonly policies?: readonly Policy[];
  readonly schedules?: readonly Schedule[];
  readonly budgets?: readonly StoredBudget[];
  readonly concurrency?: readonly ConcurrencyLimit[];
  /** How long finished runs and idle sessions stay. */
  readonly retentionMs?: number;
  readonly embeddings?: { readonly model: ModelSpec };
  /** Wraps each provider as it is registered. */
  readonly admitProvider?: (provider: Provider) => Provider;
  readonly onWarning?: (message: string) => void;
}

/** Everything that has been declared, and the one place where a name becomes the thing it names. */
export class Team {
  /** Rises with each change, so that what was compiled or checked before can be dropped. */
  version = 0;
  readonly #watched = { onChange: (): void => void this.version++ };
  #warned = new Set<string>();
  #route: ReadonlyMap<string, Definition> | undefined;

  readonly agents: Registry<AgentDefinition> = new Registry<AgentDefinition>("agent", {
    ...this.#watched,
    admit: (agent) => {
      for (const secret of agent.a2a ? secretsSentTo(agent.a2a) : []) this.secrets.add(secret);
      return frozen(agent);
    },
  });
  readonly workflows: Registry<WorkflowDefinition> = new Registry<WorkflowDefinition>("workflow", {
    ...this.#watched,
    admit: frozen,
  });
  /** Functions and users' machines. */
  readonly functions: Registry<FunctionDefinition | MachineDefinition> = new Registry<
    FunctionDefinition | MachineDefinition
  >(
    "function",
    { ...this.#watched, admit: frozen },
  );
  readonly tools: Registry<Tool> = new Registry("tool", { ...this.#watched, admit: withOnly(TOOL_KEYS) });
  readonly toolsets: Registry<Toolset> = new Registry("toolset", {
    ...this.#watched,
    admit: withOnly(TOOLSET_KEYS),
  });
  readonly adapters: Registry<Adapter> = new Registry("adapter", {
    ...this.#watched,
    ignoreCase: true,
    admit: withOnly(ADAPTER_KEYS),
  });
  readonly patterns: Registry<Pattern> = new Registry("pattern", {
    ...this.#watched,
    admit: withOnly(PATTERN_KEYS),
  });
  readonly providers: ProviderRegistry;
  readonly capabilities: Capability[] = [];
  readonly middleware: Middleware[] = [];
  readonly plugins: Plugin[] = [];
  /** The plugins that hear events. */
  readonly observers: Plugin[] = [];
  readonly secrets: Secrets = new Secrets();
  readonly settings: TeamSettings;

  constructor(settings: TeamSettings = {}) {
    this.settings = settings;
    const { admitProvider = (provider) => provider } = settings;
    const admit = (provider: Provider): Provider => admitProvider(withOnly(PROVIDER_KEYS)(provider));
    this.providers = new ProviderRegistry("provider", { ...this.#watched, ignoreCase: true, admit });
  }

  /** Whether every model needs a known price. */
  get limitsDollars(): boolean {
    const { limits, budgets = [] } = this.settings;
    return [limits, ...budgets].some((each) => each?.costUsd !== undefined);
  }

  use(plugin: Plugin): void {
    this.plugins.push(plugin);
    if (plugin.onEvent) this.observers.push(plugin);
    for (const tool of plugin.tools ?? []) this.tools.register(tool);
    for (const tool of plugin.defaultTools ?? []) this.tools.registerDefault(tool);
    for (const toolset of plugin.toolsets ?? []) this.toolsets.register(toolset);
    for (const provider of plugin.providers ?? []) this.providers.register(provider);
    for (const adapter of plugin.adapters ?? []) this.adapters.register(adapter);
    for (const pattern of plugin.patterns ?? []) this.patterns.register(pattern);
    for (const workflow of plugin.workflows ?? []) this.declare(workflow as WorkflowDefinition);
    for (const step of plugin.steps ?? []) this.declare(definitionOf(step));
    for (const [name, run] of Object.entries(plugin.functions ?? {})) {
      this.declare({ type: "function", name, run });
    }
    this.capabilities.push(...plugin.capabilities ?? []);
    this.middleware.push(...[plugin.middleware ?? []].flat());
  }

  /** Agents, workflows and functions share one set of names. */
  declare(given: Definition): Definition {
    const definition = given.type === "code" ? codeDefinition(given) : given;
    if (this.find(definition.name)) {
      throw new ConfigurationError(`Cannot declare "${definition.name}": the name is taken.`);
    }
    if (definition.type === "agent") this.agents.register(definition);
    else if (definition.type === "function" || definition.type === "machine") {
      this.functions.register(definition);
    } else this.workflows.register(definition);
    // A child run and a worker find an agent only by its name.
    for (const { step } of this.linksOf(definition)) {
      const agent = looseAgentOf(step);
      if (agent && this.find(agent.name) !== agent) this.declare(agent);
    }
    return definition;
  }

  /** The same team, but that these names mean what a run recorded of them. */
  onRoute(route: ReadonlyMap<string, Definition>): Team {
    const team = Object.assign(new Team(this.settings), this);
    team.#warned = this.#warned;
    team.#route = route;
    return team;
  }

  definitions(): Definition[] {
    return [...this.agents.list(), ...this.workflows.list(), ...this.functions.list()];
  }

  find(step: Step): Definition | undefined {
    if (typeof step !== "string") return definitionOf(step);
    return this.#route?.get(step) ??
      [this.agents, this.workflows, this.functions].find((registry) => registry.has(step))?.get(step);
  }

  resolve(step: Step): Definition {
    const definition = this.find(step);
    if (definition) return definition;
    const hint = suggest(nameOf(step), this.definitions().map(({ name }) => name));
    throw new ConfigurationError(`There is no agent, workflow or function "${nameOf(step)}".${hint}`);
  }

  /** A workflow's steps, or an agent's hand-offs. A definition too broken to read has none, and the checks say why. */
  linksOf(definition: Definition): readonly Link[] {
    try {
      return this.#readLinks(definition).filter(({ step }) => isStep(step));
    } catch {
      return [];
    }
  }

  #readLinks(definition: Definition): readonly Link[] {
    if (definition.type === "agent") {
      const { canCall = [], canSpawn = [] } = definition;
      return [
        ...canCall.map((step, index) => ({ step, path: ["can_call", index] })),
        ...canSpawn.map((step, index) => ({ step, path: ["can_spawn", index] })),
      ];
    }
    const links = isWorkflow(definition) ? this.patterns.get(definition.type).links(definition) : [];
    return definition.type === "code" ? links.filter(({ step }) => !this.isTool(step)) : links;
  }

  /** Whether one of a function's `uses` is a tool or a toolset. A name means a step where there is one of that name. */
  isTool(use: Use): use is string | Tool {
    if (typeof use !== "string") return isToolObject(use);
    return !this.find(use) && (this.tools.has(use) || this.toolsetOf(use) !== undefined);
  }

  /** The toolset that a name means, whole (`files`) or in part (`files__read`), unless a tool has that name. */
  toolsetOf(name: string): Toolset | undefined {
    if (this.tools.has(name) && !this.tools.isDefault(name)) return undefined;
    if (this.toolsets.has(name)) return this.toolsets.get(name);
    return this.toolsets.list().find((toolset) => name.startsWith(toolset.name + TOOLSET_SEPARATOR));
  }

  /** The tools and toolsets that an agent lists, and those that its capabilities bring. */
  toolsOf(agent: AgentDefinition): (string | Tool)[] {
    const brought = this.capabilities.flatMap((each) => each.appliesTo(agent) ? each.tools ?? [] : []);
    return [...agent.tools ?? [], ...brought];
  }

  /** The adapter that an agent names, by `adapter` or as its model's prefix. */
  adapterOf({ a2a, adapter, model = this.settings.defaultModel }: AgentDefinition): Adapter | undefined {
    if (a2a) return undefined;
    if (adapter !== undefined) return this.adapters.get(adapter);
    const { provider } = splitModelId((typeof model === "object" ? model.id : model) ?? "");
    return provider && !this.providers.has(provider) && this.adapters.has(provider)
      ? this.adapters.get(provider)
      : undefined;
  }

  model(spec: ModelSpec): Model {
    const { id, ...settings } = typeof spec === "string" ? { id: spec } : spec;
    const split = splitModelId(id);
    const provider = split.provider === undefined
      ? this.providers.getDefault()
      : this.providers.get(split.provider);
    const name = split.name || provider.defaultModel;
    if (!name) throw new ConfigurationError(`"${id}" names no model: write it as ${provider.name}/NAME.`);
    if (settings.apiKey) this.secrets.add(settings.apiKey);
    // Middleware may change them in place, which must not reach another run.
    if (settings.extraParams) settings.extraParams = structuredClone(settings.extraParams);
    return { id: `${provider.name}/${name}`, provider, name, settings };
  }

  /**
   * An agent's model, or undefined where it has none. An `override` replaces the model, and keeps the agent's
   * other settings, but not the key, address or extras that were meant for the old one.
   */
  modelOf(agent: Pick<AgentDefinition, "model">, override?: ModelSpec): Model | undefined {
    const own = agent.model ?? this.settings.defaultModel;
    if (override === undefined) return own === undefined ? undefined : this.model(own);
    const { temperature, topP, topK, maxTokens, reasoningEffort, toolChoice } = typeof own === "object"
      ? own
      : {} as Model["settings"];
    const replacement = typeof override === "string" ? { id: override } : override;
    return this.model({ temperature, topP, topK, maxTokens, reasoningEffort, toolChoice, ...replacement });
  }

  warn(message: string): void {
    if (this.#warned.has(message)) return;
    this.#warned.add(message);
    this.settings.onWarning?.(this.secrets.redact(message));
  }
}

/** Lets into a registry what has no other keys than these. */
function withOnly(keys: KnownKeys): <Item extends { readonly name: string }>(item: Item) => Item {
  return (item) => {
    requireKnownKeys(item, keys, item.name);
    return item;
  };
}
