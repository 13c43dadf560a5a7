import type { ToolSpec } from "../../core/contracts/tool.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { digest } from "../../core/util/digest.ts";
import { messageOf } from "../../core/data/errors.ts";
import { bindingsOf } from "../../core/team/expression.ts";
import type { JsonObject } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../../core/engine/effect.ts";
import { type Completed, completed, type Recorded } from "../../core/engine/entries.ts";
import type { Live } from "../../core/engine/request.ts";
import type { Scope } from "../../core/engine/scope.ts";
import type { Frame } from "../../core/engine/step.ts";
import { toJsonSchema } from "../../core/team/schema.ts";
import type { State } from "../../core/data/state.ts";
import { parseTemplate } from "../../core/team/template.ts";
import { Conversation } from "./conversation.ts";
import { type Listing, specOf, type ToolBinding, toolboxOf, wantedTools } from "./toolbox.ts";

/** An agent at work. */
export interface AgentFrame extends Frame {
  readonly agent: AgentDefinition;
}

/** What an agent reads from outside as it starts. It is recorded, so that a replay needs none of the sources. */
interface Reading {
  readonly instructions?: readonly string[];
  readonly listings?: readonly Listing[];
}

/** All that stays the same through one execution of an agent. */
export class PreparedAgent {
  readonly system: string;
  readonly offers: ReadonlyMap<string, ToolBinding>;
  readonly tools: readonly ToolSpec[];
  readonly outputSchema: JsonObject | undefined;
  readonly #agent: string;
  #conversation: Conversation | undefined;
  #hash: string | undefined;

  constructor(frame: AgentFrame, { instructions = [], listings = [] }: Reading) {
    const { agent, scope } = frame;
    this.#agent = agent.name;
    this.offers = toolboxOf(agent, scope, listings);
    this.tools = Array.from(this.offers.values(), ({ spec }) => spec);
    this.outputSchema = agent.outputSchema && toJsonSchema(agent.outputSchema);
    // Some hosts ignore the schema in a request, so the prompt has it too.
    const format = this.outputSchema &&
      `Give your final answer as JSON alone, fitting this JSON Schema:\n${JSON.stringify(this.outputSchema)}`;
    this.system = paragraphs(agent.identity && identityOf(frame), promptOf(frame), ...instructions, format);
  }

  conversation(state: State): Conversation {
    if (this.#conversation?.compaction !== state.compaction) {
      this.#conversation = new Conversation(this.#agent, state);
    }
    return this.#conversation.catchUp(state);
  }

  /** What a replay compares. The model is left out, so that a run replays wherever its keys are not. */
  hash(state: State): string {
    this.#hash ??= `prompt=${digest(this.system)} tools=${digest(JSON.stringify(this.tools))}`;
    const { hash, notices } = this.conversation(state);
    return `${this.#hash} messages=${notices.length ? digest(hash + notices.join()) : hash}`;
  }
}

export const prepare: EffectLogic<AgentFrame, PreparedAgent> = fromEffect(
  (frame: AgentFrame) => ({ scope: frame.scope.next("prepare"), perform: (live) => read(frame, live) }),
  ({ data }: Recorded<Completed<Reading>>, frame) => new PreparedAgent(frame, data.result),
);

export function paragraphs(...texts: (string | false | undefined)[]): string {
  return texts.filter(Boolean).join("\n\n");
}

async function read({ agent, scope, state }: AgentFrame, live: Live): Promise<Completed<Reading>> {
  const { team, userId } = scope.run;
  const capabilities = team.capabilities.filter((each) => each.instructions && each.appliesTo(agent));
  const toolsets = new Set(
    wantedTools(agent, scope).flatMap((tool) => {
      return typeof tool === "string" && !team.tools.has(tool) ? team.toolsetOf(tool)?.name ?? [] : [];
    }),
  );
  if (!capabilities.length && !toolsets.size) return completed({});
  const context = { agent, message: state.input, userId, signal: live.signal };
  const [instructions, listings] = await Promise.all([
    Promise.all(capabilities.map((capability) => capability.instructions!(context))),
    Promise.all(Array.from(toolsets, (name) => list(name, scope, live))),
  ]);
  return completed({ instructions: instructions.flatMap((text) => text ?? []), listings: listings.flat() });
}

async function list(name: string, { run: { team } }: Scope, live: Live): Promise<Listing[]> {
  try {
    return [{ name, tools: (await team.toolsets.get(name).list(live.signal)).map(specOf) }];
  } catch (error) {
    if (!live.aborted) team.warn(`Going on without the tools of "${name}": ${messageOf(error)}`);
    return [];
  }
}

function identityOf({ agent: { name, role }, scope }: AgentFrame): string {
  const [date, time] = scope.run.startedAt.slice(0, 16).split("T");
  return `Your name is ${name}.${role ? ` Your role: ${role}.` : ""} It is ${date}, ${time} UTC.`;
}

function promptOf({ agent: { systemPrompt = DEFAULTS.systemPrompt }, state }: AgentFrame): string {
  return systemPrompt.includes("{{") ? parseTemplate(systemPrompt)(bindingsOf(state)) : systemPrompt;
}
