import { existsSync } from "node:fs";
import type { AgentDefinition, PluginSource, Troupe } from "../../../mod.ts";
import type { Context } from "../command.ts";
import { UsageError } from "../exit.ts";
import { findConfig } from "../open.ts";

export interface TeamFlags {
  readonly provider?: string;
  readonly apiKey?: string;
}

/** The team as a chat opens it. */
export interface ChatTeam {
  readonly troupe: Troupe;
  /** The agent or workflow to talk to first. */
  readonly name: string;
  /** Replaces every agent's model. */
  readonly model?: string;
  /** The key from the command line, and the provider that alone may see it. */
  readonly key?: { readonly provider: string; readonly apiKey: string };
}

export const USUAL_MODELS: Readonly<Record<string, string>> = {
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

export async function openTeam({ args: [wanted], flags, open }: Context<TeamFlags>): Promise<ChatTeam> {
  const { apiKey } = flags;
  const model = modelOf(flags);
  const hideKey: PluginSource = (host) => {
    if (apiKey) host.secret(apiKey);
    return { name: "chat" };
  };
  const troupe = await open({
    config: findConfig(flags) ?? helperConfig(),
    model: undefined,
    plugins: [hideKey],
  });
  const profiles = troupe.list();
  const name = wanted ?? troupe.config.defaultAgent ?? profiles[0]?.name;
  if (name === undefined) throw new UsageError("The config declares no agent to talk to.");
  troupe.get(name);
  if (model) troupe.model(model);

  const own = new Map(
    profiles.flatMap((each) =>
      each.type === "agent" && each.model ? [[each.name, `${each.model.provider}/${each.model.name}`]] : []
    ),
  );
  const key = apiKey ? { apiKey, provider: keyedProvider(model ?? own.get(name)) } : undefined;
  for (const agent of troupe.agents.list()) {
    const id = own.get(agent.name);
    const settings = typeof agent.model === "object" ? agent.model : {};
    replace(troupe, {
      ...agent,
      context: { ...agent.context, maxTokens: agent.context?.maxTokens ?? CONTEXT_TOKENS },
      ...id && providerOf(id) === key?.provider && { model: { ...settings, id, apiKey } },
    });
  }
  return { troupe, name, model, key };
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

function keyedProvider(model: string | undefined): string {
  if (model?.includes("/") && providerOf(model) !== "local") return providerOf(model);
  throw new UsageError("Say whose key --api-key is, with --provider or --model.");
}

function replace({ agents }: Troupe, agent: AgentDefinition): void {
  agents.unregister(agent.name);
  agents.register(agent);
}

function helperConfig(): Record<string, unknown> {
  return {
    defaults: { model: "${TROUPE_MODEL:-local/rules}" },
    agents: [{
      name: "helper",
      description: "Reads this folder, and runs a command only if you approve it.",
      system_prompt: HELPER_PROMPT,
      tools: ["file_reader", "list_files", "grep", "run_command"],
      max_iterations: 30,
      ...existsSync("skills") && { skills: ["skills"] },
    }],
  };
}
