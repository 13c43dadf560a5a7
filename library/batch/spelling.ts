import type { Item } from "../../core/rows/row.ts";
import type { Step } from "../../core/team/definition.ts";
import type { Team } from "../../core/team/team.ts";
import { reachOf } from "../driver/preflight.ts";

/** A prompt shows a missing variable as nothing, so a column `Town` would quietly leave `vars.town` empty. */
export async function spellingChecker(team: Team, step: Step): Promise<(item: Item) => void> {
  const prompts = (await reachOf(team, team.resolve(step))).agents.map(({ systemPrompt }) => systemPrompt)
    .join(
      "\n",
    );
  const used = new Set(prompts.match(/(?<=\bvars\.)\w+/g));
  const loosely = (name: string): string => name.toLowerCase().replace(/[ _-]/g, "");
  return ({ variables }) => {
    for (const name of used) {
      if (Object.hasOwn(variables, name)) continue;
      const near = Object.keys(variables).find((given) => loosely(given) === loosely(name));
      if (near) throw new Error(`A prompt uses vars.${name}, but this item has "${near}". Spell them alike.`);
    }
  };
}
