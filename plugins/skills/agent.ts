import { realpath } from "node:fs/promises";
import { dirname, relative, resolve } from "node:path";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { Fence, storeFile } from "../tools/files/fence.ts";
import { readTextFile, reasonOf, withCutNote } from "../tools/files/text_file.ts";
import { listSkills } from "./catalog.ts";
import { isForPeopleOnly, type Skill } from "./parse.ts";

const LARGEST_FILE = 90_000;

/** The part of the system prompt that lists an agent's skills. */
export async function describeSkills(host: PluginHost, agent: AgentDefinition): Promise<string | undefined> {
  const skills = (await skillsOf(host, agent)).filter((skill) => !isForPeopleOnly(skill));
  if (!skills.length) return undefined;
  return [
    "You have these skills. When one fits the task, call load_skill with its name first, and follow it.",
    ...skills.map(({ name, description }) => `- ${name}: ${description}`),
  ].join("\n");
}

export async function loadSkill(
  host: PluginHost,
  agent: AgentDefinition,
  name: string,
  file?: string,
): Promise<string> {
  const skills = await skillsOf(host, agent);
  const skill = skills.find((skill) => skill.name.toLowerCase() === name.toLowerCase());
  if (!skill) {
    const names = skills.filter((skill) => !isForPeopleOnly(skill)).map(({ name }) => name);
    throw new Error(`There is no skill "${name}". You have: ${names.join(", ") || "none"}.`);
  }
  if (file) return await readBeside(host, skill, file);
  if (isForPeopleOnly(skill)) throw forPeopleOnly(skill);
  // From the config's folder where it is inside that, so that a recording is the same on every machine.
  const inside = relative(host.dir, dirname(skill.path));
  const folder = inside.startsWith("..") ? dirname(skill.path) : inside || ".";
  return `${skill.body || skill.description}\n\nThe skill's folder, where its paths start: ${folder}`;
}

/** A skill that a person has started may need its other files, so only its instructions are kept back. */
async function readBeside(host: PluginHost, skill: Skill, file: string): Promise<string> {
  const store = storeFile(host);
  const fence = await Fence.around(dirname(skill.path), "the skill's folder", store ? [store] : []);
  const path = await fence.enter(file);
  if (isForPeopleOnly(skill) && path === await realpath(skill.path)) throw forPeopleOnly(skill);
  return readTextFile(path, LARGEST_FILE).then(withCutNote, (cause) => {
    throw new Error(`Cannot read "${file}" of the skill "${skill.name}": ${reasonOf(cause)}.`, { cause });
  });
}

function forPeopleOnly({ name }: Skill): Error {
  return new Error(`Only a person can start the skill "${name}".`);
}

function skillsOf(host: PluginHost, { skills = [] }: AgentDefinition): Promise<Skill[]> {
  return listSkills(skills.map((folder) => resolve(host.dir, folder)), (message) => host.warn(message));
}
