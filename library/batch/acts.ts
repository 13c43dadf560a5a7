import { reachable } from "../../actors/analysis/links.ts";
import type { Tool } from "../../core/contracts/tool.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import type { Job } from "./job.ts";

/** The effects that only read or think. Any other is a user's function or another framework's agent. */
const HARMLESS = /:(prepare|model|summary|plan|decision)#\d+$/;

/** Whether a run may have changed anything. A keyed tool counts, as a new run would give it a new key. */
export async function hasActed(job: Job, entries: readonly Recorded[]): Promise<boolean> {
  const unmarked = new Set<string>();
  for (const entry of entries) {
    if (entry.type === "effect.started") return true;
    if (entry.type === "effect.completed" && !HARMLESS.test(entry.key)) return true;
    if (entry.type !== "tool.started") continue;
    const { unsafe, readOnly } = entry.data.detail ?? {};
    if (unsafe) return true;
    if (!readOnly) unmarked.add(entry.data.tool);
  }
  return (await toolsThatAct(job, [...unmarked])).length > 0;
}

/** Of these names, those that are not known to be `readOnly` wherever the batch's runs meet them. */
export async function toolsThatAct(job: Job, names: readonly string[]): Promise<string[]> {
  const acting: string[] = [];
  for (const name of names) {
    const tools = await toolsNamed(job, name);
    if (!tools.length || !tools.every(({ readOnly }) => readOnly)) acting.push(name);
  }
  return acting;
}

async function toolsNamed({ runner: { team }, step, options, signal }: Job, name: string): Promise<Tool[]> {
  const inline = reachable(team, team.resolve(step)).flatMap((each) =>
    each.type === "agent" ? team.toolsOf(each) : "tools" in each ? each.tools ?? [] : []
  );
  // A server that does not answer leaves its tool unknown, which counts as acting.
  const served = await team.toolsetOf(name)?.list(signal).catch(() => []) ?? [];
  return [...team.tools.list(), ...inline, ...options.tools ?? [], ...served]
    .filter((tool): tool is Tool => typeof tool !== "string" && tool.name === name);
}
