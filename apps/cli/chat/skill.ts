import { resolve } from "node:path";
import { listSkills } from "../../../plugins/skills/catalog.ts";
import { UsageError } from "../exit.ts";
import { printTable } from "../terminal/table.ts";
import type { Conversation } from "./conversation.ts";

/** Lists the agent's skills, or puts one before the next message. Resolves to the words after its name. */
export async function useSkill(chat: Conversation, words: string): Promise<string | undefined> {
  const { troupe: { agents, config }, terminal } = chat;
  const speakers = agents.has(chat.name) ? [agents.get(chat.name)] : agents.list();
  const folders = speakers.flatMap(({ skills = [] }) => skills).map((folder) => resolve(config.dir, folder));
  const skills = await listSkills(folders, (message) => terminal.warn(message));
  if (!skills.length) {
    const where = config.file
      ? 'Name their folders under its "skills" key.'
      : "Put them in ./skills, and start again.";
    return void terminal.print(`${chat.name} has no skills. ${where}`);
  }
  if (!words) {
    const columns = [{ title: "SKILL", paint: terminal.outStyle.bold }, { title: "USE", shrinks: true }];
    return void printTable(terminal, columns, skills.map(({ name, description }) => [name, description]));
  }
  // A playbook's name may have spaces in it.
  const skill = skills.toSorted((a, b) => b.name.length - a.name.length)
    .find(({ name }) => `${words} `.toLowerCase().startsWith(`${name.toLowerCase()} `));
  if (!skill) throw new UsageError(`There is no skill "${words.split(" ")[0]}". /skill lists them.`);
  chat.preface.push(`Follow the skill "${skill.name}":\n\n${skill.body || skill.description}`);
  const message = words.slice(skill.name.length).trim();
  if (!message) terminal.print(terminal.safe(`The skill ${skill.name} goes with your next message.`));
  return message;
}
