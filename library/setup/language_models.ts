import type { LanguageModel } from "../../core/contracts/language_model.ts";
import type { ModelSpec } from "../../core/contracts/provider.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import type { Team } from "../../core/team/team.ts";
import { aiSdkProvider } from "../../providers/mod.ts";
import type { AgentOptions } from "../api/inference.ts";

const providerNames = new WeakMap<Team, Map<LanguageModel, string>>();

/** Registers a provider for each of an agent's AI SDK models, so that its definition stays plain data. */
export function withLanguageModels(
  team: Team,
  agent: AgentOptions & { readonly type: "agent" },
): AgentDefinition {
  const { model, fallback } = agent;
  return {
    ...agent as AgentDefinition,
    ...model && { model: specOf(team, model) },
    ...Array.isArray(fallback) && { fallback: fallback.map((each) => specOf(team, each)) },
  };
}

function specOf(team: Team, model: ModelSpec | LanguageModel): ModelSpec {
  if (!("doStream" in Object(model))) return model as ModelSpec;
  const { provider, modelId } = model as LanguageModel;
  const names = providerNames.get(team) ?? new Map<LanguageModel, string>();
  providerNames.set(team, names);
  if (!names.has(model as LanguageModel)) {
    const stem = provider.replaceAll("/", ".");
    let name = stem;
    for (let count = 2; team.providers.has(name); count++) name = `${stem}-${count}`;
    team.providers.register(aiSdkProvider(name, model as LanguageModel));
    names.set(model as LanguageModel, name);
  }
  return `${names.get(model as LanguageModel)}/${modelId}`;
}
