import type { Profile } from "../../mod.ts";
import { exposedTo, exposes, whyHidden } from "../view/exposed.ts";
import { HttpError } from "./errors.ts";
import type { Visit } from "./route.ts";

export type Kind = "agent" | "workflow";

const MOST_LISTED = 20;

/** The agents and workflows that a caller may know of. */
export async function teamOf({ host: { troupe }, caller }: Visit): Promise<Profile[]> {
  return caller.operator ? troupe.list() : await exposedTo(troupe, caller.labels);
}

export function kindOf({ type }: Profile): Kind {
  return type === "agent" ? "agent" : "workflow";
}

/** Whether a caller may reach an agent or a workflow. The log says why not, which the caller is never told. */
export async function reaches({ host, caller }: Visit, name: string): Promise<boolean> {
  if (caller.operator || await exposes(host.troupe, name, caller.labels)) return true;
  const why = whyHidden(host.troupe, name);
  if (why) host.report(why);
  return false;
}

/** Refuses a name that is none of these kinds, or is hidden. Functions are steps of a team, and are never served. */
export async function requireName(visit: Visit, name: string, ...kinds: Kind[]): Promise<void> {
  if (kinds.some((kind) => visit.host.troupe[`${kind}s`].has(name)) && await reaches(visit, name)) return;
  const known = (await teamOf(visit)).filter((each) => kinds.includes(kindOf(each))).map(({ name }) => name);
  const hint = known.length && known.length <= MOST_LISTED ? ` Choose from: ${known.join(", ")}.` : "";
  const detail = `There is no ${kinds.join(" or ")} ${JSON.stringify(name.slice(0, 80))}.${hint}`;
  throw new HttpError(404, "not_found", detail);
}
