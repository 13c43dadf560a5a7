import { resolve } from "node:path";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { AgentDefinition } from "../../core/definition.ts";
import { storeFile } from "../tools/files/fence.ts";
import { listSkills, readSkill, type Skill } from "./catalog.ts";

/** The part of the system prompt that lists an agent's skills. */
export async function describeSkills(
  host: PluginHost,
  agent: AgentDefinition,
): Promise<string | undefined> {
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
  const store = storeFile(host);
  return readSkill(skill, file, store ? [store] : []);
}

function skillsOf(
  host: PluginHost,
  { skills = [] }: AgentDefinition,
): Promise<Skill[]> {
  return listSkills(
    skills.map((folder) => resolve(host.dir, folder)),
    (message) => host.warn(message),
  );
}
