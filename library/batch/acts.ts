import type { Tool } from "../../core/contracts/tool.ts";
import { reachable } from "../../core/team/links.ts";
import type { Job } from "./job.ts";

/** Of these names, those that are not known to be `readOnly` wherever the batch's runs meet them. */
export async function toolsThatAct(job: Job, names: readonly string[]): Promise<string[]> {
  const acting: string[] = [];
  for (const name of names) {
    const tools = await toolsNamed(job, name);
    if (!tools.length || !tools.every(({ readOnly }) => readOnly)) acting.push(name);
  }
  return acting;
}

/** The tools that the batch's agents and workflows list, and those that it gives to every run. */
export function toolsOf({ runner: { team }, step, options }: Job): (string | Tool)[] {
  const listed = reachable(team, team.resolve(step)).flatMap((each) =>
    each.type === "agent" ? team.toolsOf(each) : "tools" in each ? each.tools ?? [] : []
  );
  return [...listed, ...options.tools ?? []];
}

async function toolsNamed(job: Job, name: string): Promise<Tool[]> {
  const { runner: { team }, signal } = job;
  // A server that does not answer leaves its tool unknown, which counts as acting.
  const served = await team.toolsetOf(name)?.list(signal).catch(() => []) ?? [];
  return [...team.tools.list(), ...toolsOf(job), ...served]
    .filter((tool): tool is Tool => typeof tool !== "string" && tool.name === name);
}
