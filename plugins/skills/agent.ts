import { dirname, resolve } from "node:path";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { AgentDefinition } from "../../core/team/definition.ts";
import { Fence, storeFile } from "../tools/files/fence.ts";
import { readTextFile, reasonOf, withCutNote } from "../tools/files/text_file.ts";
import { listSkills, type Skill } from "./catalog.ts";

const LARGEST_FILE = 90_000;

/** The part of the system prompt that lists an agent's skills. */
export async function describeSkills(host: PluginHost, agent: AgentDefinition): Promise<string | undefined> {
  const skills = await skillsOf(host, agent);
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
    throw new Error(
      `There is no skill "${name}". You have: ${skills.map(({ name }) => name).join(", ") || "none"}.`,
    );
  }
  return file ? readBeside(host, skill, file) : skill.body || skill.description;
}

async function readBeside(host: PluginHost, { name, path }: Skill, file: string): Promise<string> {
  const store = storeFile(host);
  const fence = await Fence.around(dirname(path), "the skill's folder", store ? [store] : []);
  return readTextFile(await fence.enter(file), LARGEST_FILE).then(withCutNote, (cause) => {
    throw new Error(`Cannot read "${file}" of the skill "${name}": ${reasonOf(cause)}.`, { cause });
  });
}

function skillsOf(host: PluginHost, { skills = [] }: AgentDefinition): Promise<Skill[]> {
  return listSkills(skills.map((folder) => resolve(host.dir, folder)), (message) => host.warn(message));
}
