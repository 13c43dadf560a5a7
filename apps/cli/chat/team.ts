import { existsSync } from "node:fs";
import type { AgentDefinition, ModelSpec, PluginSource, Troupe } from "../../../mod.ts";
import type { Context } from "../command.ts";
import { UsageError } from "../exit.ts";
import { findConfig } from "../open.ts";

export interface TeamFlags {
  readonly provider?: string;
  readonly apiKey?: string;
  readonly edit?: boolean;
}

/** The team as a chat opens it. */
export interface ChatTeam {
  readonly troupe: Troupe;
  /** The agent or workflow to talk to first. */
  readonly name: string;
  /** Replaces every agent's model. */
  readonly model?: string;
  readonly key?: Key;
  /** Tools that every agent gets. */
  readonly tools?: readonly string[];
}

/** The key from the command line, and the provider that alone may see it. */
interface Key {
  readonly provider: string;
  readonly apiKey: string;
}

const USUAL_MODELS: Readonly<Record<string, string>> = {
  local: "rules",
  openai: "gpt-6-luna",
  anthropic: "claude-sonnet-5-6",
  google: "gemini-flash-latest",
  gemini: "gemini-flash-latest",
};

/** A conversation sends its history with every turn, so it is summarised sooner than a single task's. */
const CONTEXT_TOKENS = 20_000;

const HELPER_PROMPT = `You help an engineer with the project in the working directory.
Read the files before you make claims about them, and cite them as path:line.
Before you use a tool, say in one line what you suspect and why.
You cannot edit files: show a change as a diff. A command needs the engineer's approval, so ask only for those that read.
Keep your answers short. They are shown in a terminal.`;

const EDITOR_PROMPT = `You help an engineer with the project in the working directory.
Read a file before you make claims about it or change it, and cite it as path:line.
Before you use a tool, say in one line what you suspect and why.
Change files with edit_file and write_file, never with a command. The engineer approves each change and each command.
Keep your answers short. They are shown in a terminal.`;

const WRITING_TOOLS = ["write_file", "edit_file"];

export async function openTeam({ args: [wanted], flags, open }: Context<TeamFlags>): Promise<ChatTeam> {
  const { apiKey } = flags;
  const model = modelOf(flags);
  const hideKey: PluginSource = (host) => {
    if (apiKey) host.secret(apiKey);
    return { name: "chat" };
  };
  const troupe = await open({
    config: findConfig(flags) ?? helperConfig(flags.edit),
    model: undefined,
    plugins: [hideKey],
  });
  const name = wanted ?? troupe.config.defaultAgent ?? troupe.list()[0]?.name;
  if (name === undefined) throw new UsageError("The config declares no agent to talk to.");
  troupe.get(name);
  if (model) troupe.model(model);

  const key = apiKey ? { apiKey, provider: keyedProvider(troupe, name, model) } : undefined;
  for (const agent of troupe.agents.list().filter(({ a2a }) => !a2a)) {
    troupe.agents.unregister(agent.name);
    troupe.agents.register({
      ...key ? withKeys(troupe, agent, key) : agent,
      context: { ...agent.context, maxTokens: agent.context?.maxTokens ?? CONTEXT_TOKENS },
    });
  }
  return { troupe, name, model, key, tools: flags.edit && troupe.config.file ? WRITING_TOOLS : undefined };
}

/** Gives the key to each of the agent's models that is from the key's provider. */
function withKeys(troupe: Troupe, agent: AgentDefinition, { provider, apiKey }: Key): AgentDefinition {
  const { model = troupe.config.defaultModel, fallback, planning } = agent;

  function withKey(spec: ModelSpec, owner?: string): ModelSpec {
    const settings = typeof spec === "string" ? { id: spec } : spec;
    return (owner ?? providerOf(settings.id)) === provider ? { ...settings, apiKey } : spec;
  }

  return {
    ...agent,
    model: model && withKey(model, ownProvider(troupe, agent.name)),
    fallback: fallback?.map((spare) => withKey(spare)),
    planning: planning?.model ? { ...planning, model: withKey(planning.model) } : planning,
  };
}

export function providerOf(model: string): string {
  return model.split("/")[0].toLowerCase().replace(/^gemini$/, "google");
}

function modelOf({ provider, model }: TeamFlags & { readonly model?: string }): string | undefined {
  if (!provider) return model;
  if (model) {
    return model.includes("/") && providerOf(model) === providerOf(provider) ? model : `${provider}/${model}`;
  }
  if (Object.hasOwn(USUAL_MODELS, provider.toLowerCase())) {
    return `${provider}/${USUAL_MODELS[provider.toLowerCase()]}`;
  }
  throw new UsageError(
    `Choose --provider from ${Object.keys(USUAL_MODELS).join(", ")}, or name its --model too.`,
  );
}

/** The provider of an agent's model, which may be written with no prefix. */
function ownProvider(troupe: Troupe, name: string): string | undefined {
  const profile = troupe.list().find((each) => each.name === name);
  return profile?.type === "agent" && profile.model ? providerOf(profile.model.provider) : undefined;
}

function keyedProvider(troupe: Troupe, name: string, model: string | undefined): string {
  const provider = model ? model.includes("/") && providerOf(model) : ownProvider(troupe, name);
  if (provider && provider !== "local") return provider;
  throw new UsageError("Say whose key --api-key is, with --provider or --model.");
}

/** The editor has a name of its own, so that a session's turns from before `--edit` still fit their agent. */
function helperConfig(edits = false): Record<string, unknown> {
  const helper = {
    name: "helper",
    description: "Reads this folder, and runs a command only if you approve it.",
    system_prompt: HELPER_PROMPT,
    tools: ["file_reader", "list_files", "grep", "run_command"],
    max_iterations: 30,
    ...existsSync("skills") && { skills: ["skills"] },
  };
  const editor = {
    ...helper,
    name: "editor",
    description: "Changes a file or runs a command in this folder, each time that you approve it.",
    system_prompt: EDITOR_PROMPT,
    tools: [...helper.tools, ...WRITING_TOOLS],
  };
  return { defaults: { model: "${TROUPE_MODEL:-local/rules}" }, agents: edits ? [editor, helper] : [helper] };
}
