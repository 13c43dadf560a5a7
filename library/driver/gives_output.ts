import type { DeltaEvent } from "../../core/data/events.ts";
import { isInHandoff } from "../../core/journal/keys.ts";
import type { Team } from "../../core/team/team.ts";

const MERGES_ANSWERS = ["parallel", "map"];

/** Whether the step that a delta comes from may be the one whose answer is the run's. */
export function givesOutput(team: Team, { key, path: [root, ...inner] }: DeltaEvent): boolean {
  if (isInHandoff(key)) return false;
  let definition = team.find(root);
  for (const name of inner) {
    if (!definition) return true;
    if (MERGES_ANSWERS.includes(definition.type)) return false;
    const steps = team.linksOf(definition).map(({ step }) => team.find(step));
    const isInOrder = definition.type === "sequential" || definition.type === "loop";
    definition = (isInOrder ? steps.slice(-1) : steps).find((step) => step?.name === name);
    if (isInOrder && !definition) return false;
  }
  return true;
}
