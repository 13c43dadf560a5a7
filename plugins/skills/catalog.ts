/**
 * Finds and reads skills, for a front end that shows them to people.
 *
 * @module
 */

import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { readTextFile, reasonOf } from "../tools/files/text_file.ts";
import { isSkillFile, parseSkill, type Skill } from "./parse.ts";

export type { Skill };

const LARGEST_SKILL = 1_000_000;
const DEEPEST_FOLDER = 5;
const NOT_PLAYBOOKS = /^(readme|license|changelog|contributing)\.md$/i;

/**
 * Finds the `SKILL.md` files and Markdown playbooks in the folders, in a stable order. One that is broken, or
 * whose name an earlier one has, is skipped with a warning.
 */
export async function listSkills(
  folders: readonly string[],
  warn: (message: string) => void,
): Promise<Skill[]> {
  const skills = new Map<string, Skill>();
  const seen = new Set<string>();

  async function visit(path: string, depth: number): Promise<void> {
    const real = await realpath(path);
    if (seen.has(real)) return;
    seen.add(real);
    if ((await stat(real)).isDirectory()) {
      if (depth > DEEPEST_FOLDER) return;
      for (const name of await candidatesIn(path)) {
        await tryVisit(join(path, name), depth + 1);
      }
    } else if (!depth || /\.md$/i.test(path)) {
      const skill = await loadSkillFile(path, warn);
      const first = skills.get(skill.name.toLowerCase());
      if (first) {
        throw new Error(`${first.path} already has the name "${skill.name}"`);
      }
      skills.set(skill.name.toLowerCase(), skill);
    }
  }

  function tryVisit(path: string, depth: number): Promise<void> {
    return visit(path, depth).catch((error) =>
      warn(`Skipped the skill${depth ? "" : "s in"} ${path}: ${reasonOf(error)}.`)
    );
  }

  for (const folder of folders) await tryVisit(folder, 0);
  return [...skills.values()];
}

/** Beside a `SKILL.md`, everything else belongs to that skill. */
async function candidatesIn(folder: string): Promise<string[]> {
  const names = (await readdir(folder)).sort();
  const own = names.find(isSkillFile);
  return own ? [own] : names.filter((name) => !/^\.|^node_modules$/.test(name) && !NOT_PLAYBOOKS.test(name));
}

async function loadSkillFile(path: string, warn: (message: string) => void): Promise<Skill> {
  const { text, cut } = await readTextFile(path, LARGEST_SKILL);
  if (cut) {
    throw new Error(`it is over ${LARGEST_SKILL} bytes. Move the details to files beside it`);
  }
  return parseSkill(path, text, warn);
}
