import type { ModelInfo, ModelSpec } from "../../core/contracts/provider.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { type Model, splitModelId } from "../../core/team/models.ts";
import type { Team } from "../../core/team/team.ts";
import { type Path, pathOf } from "./links.ts";

/** A model that an agent may call. */
export interface ModelUse {
  /** Undefined where there is none, or its provider is unknown. */
  readonly model?: Model;
  readonly info: ModelInfo;
  /** The key that names it. */
  readonly path: Path;
}

export interface AgentModels {
  /** Another framework or server runs the agent, and makes whatever calls it likes. */
  readonly adapted: boolean;
  /** The model, and then its fallbacks. */
  readonly replying: readonly ModelUse[];
  /** The planning model, where the agent names one. */
  readonly planning: readonly ModelUse[];
}

/** Finds each agent's models, and asks about each model once. */
export async function lookUpModels(
  team: Team,
  agents: readonly AgentDefinition[],
  override?: ModelSpec,
): Promise<Map<AgentDefinition, AgentModels>> {
  const known = new Map<string, ModelInfo>();
  const use = async (path: Path, find: () => Model | undefined): Promise<ModelUse> => {
    try {
      const model = find();
      if (!model) return { info: {}, path };
      if (!known.has(model.id)) known.set(model.id, await model.provider.describe?.(model.name) ?? {});
      return { model, info: known.get(model.id)!, path };
    } catch {
      // `findErrors` reports a model that cannot be found. Here it only makes the bounds unknown.
      return { info: {}, path };
    }
  };
  const namesAdapter = (spec: ModelSpec = ""): boolean =>
    team.adapters.has(splitModelId(typeof spec === "string" ? spec : String(spec?.id)).provider ?? "");

  const models = new Map<AgentDefinition, AgentModels>();
  for (const agent of agents) {
    const at = pathOf(agent);
    const isInherited = agent.model === undefined && override === undefined;
    const replying = [
      await use(isInherited ? ["defaults", "model"] : [...at, "model"], () => team.modelOf(agent, override)),
    ];
    for (const [index, spec] of (agent.fallback ?? []).entries()) {
      replying.push(await use([...at, "fallback", index], () => team.model(spec)));
    }
    const planner = agent.planning?.model;
    const planning = planner === undefined
      ? []
      : [await use([...at, "planning", "model"], () => team.modelOf({ model: planner }, override))];
    const adapted = agent.adapter !== undefined || agent.a2a !== undefined ||
      [agent.model ?? team.settings.defaultModel, override].some(namesAdapter);
    models.set(agent, { adapted, replying, planning });
  }
  return models;
}
