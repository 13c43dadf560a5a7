import type { Model } from "../../../core/team/models.ts";
import type { Team } from "../../../core/team/team.ts";

/** In a smaller request, what a host adds of its own outweighs how it counts text. */
const FEWEST_TOKENS = 1000;
const LARGEST_SCALE = 4;
/** Dense text may come again, so the scale falls slowly once it has gone. */
const DECAY = 0.98;

const scales = new WeakMap<Team, Map<string, number>>();

/** How many of a model's tokens one of ours has turned out to be. */
export function tokenScale(team: Team, { id }: Pick<Model, "id">): number {
  return scales.get(team)?.get(id) ?? 1;
}

export function learnTokenScale(
  team: Team,
  model: Pick<Model, "id">,
  estimated: number,
  counted: number,
): void {
  if (estimated < FEWEST_TOKENS) return;
  const scale = Math.max(1, tokenScale(team, model) * DECAY, Math.min(counted / estimated, LARGEST_SCALE));
  scales.set(team, (scales.get(team) ?? new Map()).set(model.id, scale));
}
