import type { ToolSpec } from "../../core/contracts/tool.ts";
import { messageOf } from "../../core/data/errors.ts";
import { joinMarks, type Marks, NO_MARKS } from "../../core/data/marks.ts";
import type { State } from "../../core/data/state.ts";
import type { Abort } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import { type Completed, completed } from "../../core/journal/entries.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { bindingsOf } from "../../core/team/expression.ts";
import { estimateTextTokens } from "../../core/team/models.ts";
import { toJsonSchema } from "../../core/team/schema.ts";
import { marksOfTool } from "../../core/team/sources.ts";
import { missingVariable, parseTemplate } from "../../core/team/template.ts";
import { digest } from "../../core/util/digest.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import { FIND_TOOLS, findTools } from "./calls/find_tools.ts";
import { markerFor } from "./calls/flow.ts";
import {
  conditionalTools,
  disabledOf,
  type Listing,
  listToolsets,
  type ToolBinding,
  toolboxOf,
  toolsetsOf,
} from "./calls/toolbox.ts";
import type { AgentContext, Update } from "./context.ts";
import { embedderFor } from "./model/embed.ts";
import { type Conversation, conversationOf, leaveConversation } from "./window/conversation.ts";
import { READ_RESULT, readResult } from "./window/read_result.ts";

/** What an agent reads from outside as it starts. It is recorded, so that a replay needs none of the sources. */
interface Reading {
  readonly instructions?: readonly string[];
  readonly listings?: readonly Listing[];
  /** The names of the tools that this run is not offered. */
  readonly disabled?: readonly string[];
  /** It completes even where it does not finish. A later change to that must not change the past. */
  readonly allowIncomplete?: true;
}

/** The tools of a request, with a hash and an estimate of them and the prompt. */
interface OfferedTools {
  readonly tools: readonly ToolSpec[];
  readonly hash: string;
  readonly tokens: number;
}

/** A page of `read_result` takes less than any cut would leave of it. */
const PAGES_IN_LIMIT = 12;

const preparedAgents = new WeakMap<Scope, PreparedAgent>();

/** The agent whose step has this scope. It holds functions and keys, so it is kept out of the machine's context. */
export function preparedAgent(step: Scope): PreparedAgent {
  return preparedAgents.get(step)!;
}

export function agentOf(step: Scope): AgentDefinition {
  return step.visit!.definition as AgentDefinition;
}

/** The prompt and the tools of one execution of an agent. */
export class PreparedAgent {
  readonly agent: AgentDefinition;
  readonly system: string;
  readonly listings: readonly Listing[];
  readonly bindings: ReadonlyMap<string, ToolBinding>;
  /** The tokens that the history may take, as last worked out. */
  limit = Infinity;
  readonly outputSchema: JsonObject | undefined;
  readonly #step: Scope;
  readonly #reading: Reading;
  #conversation: Conversation | undefined;
  #hostedMarks: Marks | undefined;
  #offer: (OfferedTools & { readonly hasCuts: boolean; readonly known: number }) | undefined;

  constructor(step: Scope, reading: Reading) {
    const { instructions = [], listings = [], disabled = [] } = this.#reading = reading;
    const agent = this.agent = agentOf(step);
    this.#step = step;
    this.listings = listings;
    this.bindings = toolboxOf(agent, step, listings, disabled);
    this.outputSchema = agent.outputSchema && toJsonSchema(agent.outputSchema);
    // Some hosts ignore the schema in a request, so the prompt has it too.
    const format = this.outputSchema &&
      `Give your final answer as JSON alone, fitting this JSON Schema:\n${JSON.stringify(this.outputSchema)}`;
    this.system = paragraphs(agent.identity && identityOf(step), promptOf(step), ...instructions, format);
  }

  /** The marks of any reply. Not every vendor says whether it has used a tool that it hosts. */
  get hostedMarks(): Marks {
    return this.#hostedMarks ??= [...this.bindings.values()].filter(({ spec }) => spec.hosted)
      .map(({ spec: { name }, known }) => marksOfTool(this.#step.run.team, { ...known, name }))
      .reduce(joinMarks, NO_MARKS);
  }

  /** The tools that the model is shown. They stay the same array for as long as they can, which providers cache by. */
  offer(state: State): OfferedTools {
    const { hasCuts, knownTools } = this.conversation(state);
    const searches = this.agent.toolSearch && !this.bindings.has(FIND_TOOLS.name);
    const known = searches ? knownTools.size : 0;
    if (this.#offer?.hasCuts === hasCuts && this.#offer.known === known) return this.#offer;
    const all = [...this.bindings.values()];
    const found = [...knownTools].flatMap((name) => this.bindings.get(name) ?? []).filter(({ direct }) =>
      direct
    );
    const specs = (searches ? [...all.filter(({ direct }) => !direct), ...found] : all).map(({ spec }) =>
      spec
    );
    const tools = [
      ...searches ? [FIND_TOOLS] : [],
      ...specs,
      ...hasCuts && !this.bindings.has(READ_RESULT.name) ? [READ_RESULT] : [],
    ];
    const json = JSON.stringify(tools);
    const hash = `prompt=${digest(this.system)} tools=${digest(json)}`;
    this.#offer = { hasCuts, known, tools, hash, tokens: estimateTextTokens(this.system + json) };
    return this.#offer;
  }

  /** One of the tools that Troupe itself gives an agent, where the agent has it. */
  builtIn(name: string, state: State): ToolBinding | undefined {
    if (name === READ_RESULT.name) {
      return {
        spec: READ_RESULT,
        load: () => readResult(this.#step.run, state, this.limit / PAGES_IN_LIMIT),
      };
    }
    if (name !== FIND_TOOLS.name || !this.agent.toolSearch) return undefined;
    const specs = [...this.bindings.values()].filter(({ direct }) => direct).map(({ spec }) => spec);
    return { spec: FIND_TOOLS, load: () => findTools(specs) };
  }

  /** Takes what the toolsets hold now in place of what they held. */
  relist(listings: readonly Listing[]): void {
    const relisted = new PreparedAgent(this.#step, { ...this.#reading, listings });
    relisted.#conversation = this.#conversation;
    preparedAgents.set(this.#step, relisted);
  }

  conversation(state: State): Conversation {
    return this.#conversation = conversationOf(this.#step.run, this.agent.name, state, this.#conversation);
  }

  /** Leaves its view of the conversation to the agent's next request, in this execution or another. */
  releaseView(): void {
    if (this.#conversation) leaveConversation(this.#step.run, this.agent.name, this.#conversation);
    this.#conversation = undefined;
  }

  /** What a replay compares. The model is left out, so that a run replays wherever its keys are not. */
  hash(state: State): string {
    return `${this.offer(state).hash} ${this.#messagesHash(state)}`;
  }

  #messagesHash(state: State): string {
    const { hash, notices } = this.conversation(state);
    return `messages=${notices.length ? digest(hash + notices.join()) : hash}`;
  }
}

export const prepare: EffectLogic<AgentContext, Update> = fromEffect<
  AgentContext,
  Completed<Reading>,
  Update
>(
  "prepare",
  ({ rules, state }, step) => {
    const scope = step.next("prepare");
    const conclude = ({ data }: Completed<Reading>): Update => {
      preparedAgents.set(step, new PreparedAgent(step, data.result));
      const { team, input } = step.run;
      const adapted = team.adapterOf(agentOf(step)) !== undefined;
      const { allowIncomplete = false } = data.result;
      return {
        changes: { rules: { ...rules, adapted, allowIncomplete, oneReply: Boolean(input.oneReply) } },
      };
    };
    return { scope, effect: { perform: (abort) => read(scope, state, abort) }, conclude };
  },
);

export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

async function read(scope: Scope, state: State, abort: Abort): Promise<Completed<Reading>> {
  const { step } = scope;
  const { team, subject } = step.run;
  const agent = agentOf(step);
  const capabilities = team.capabilities.filter((each) => each.instructions && each.appliesTo(agent));
  const toolsets = toolsetsOf(agent, step);
  const conditional = conditionalTools(agent, step);
  const rules = agent.allowIncomplete ? { allowIncomplete: true } as const : {};
  if (!capabilities.length && !toolsets.length && !conditional.length) return completed(rules);
  const context = {
    agent,
    message: state.input,
    ...subject,
    signal: abort.signal,
    marks: state.marks,
    mark: markerFor(scope),
    embed: embedderFor(step, abort),
  };
  const [instructions, listings] = await Promise.all([
    Promise.all(capabilities.map((capability) => capability.instructions!(context))),
    listToolsets(toolsets, agent, step, abort),
  ]);
  for (const toolset of toolsets.filter(({ name }) => listings.some((listing) => listing.name === name))) {
    const warn = (error: unknown): undefined =>
      void team.warn(`Going on without the instructions of "${toolset.name}": ${messageOf(error)}`);
    instructions.push(await toolset.instructions?.(abort.signal).catch(warn));
  }
  const disabled = await disabledOf(conditional, step);
  return completed({
    instructions: instructions.flatMap((text) => text ?? []),
    listings,
    ...rules,
    ...disabled.length > 0 && { disabled },
  });
}

function identityOf(step: Scope): string {
  const { name, role } = agentOf(step);
  const [date, time] = step.run.startedAt.slice(0, 16).split("T");
  return `Your name is ${name}.${role ? ` Your role: ${role}.` : ""} It is ${date}, ${time} UTC.`;
}

function promptOf(step: Scope): string {
  const { name, systemPrompt = DEFAULTS.systemPrompt } = agentOf(step);
  if (!systemPrompt.includes("{{")) return systemPrompt;
  const onMissing = (variable: string): void => step.run.team.warn(missingVariable(name, variable));
  return parseTemplate(systemPrompt)(bindingsOf(step.visit!.state), onMissing);
}
