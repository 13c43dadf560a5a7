import type { Troupe } from "../../mod.ts";
import { HttpError } from "./errors.ts";

export type Kind = "agent" | "workflow";

const MOST_LISTED = 20;

/** Refuses a name that is none of these kinds. Functions are steps of a team, and are never served. */
export function requireName(troupe: Troupe, name: string, ...kinds: Kind[]): void {
  const registries = kinds.map((kind) => troupe[`${kind}s`]);
  if (registries.some((registry) => registry.has(name))) return;
  const known = registries.flatMap((registry) => registry.list().map((each) => each.name));
  const hint = known.length && known.length <= MOST_LISTED ? ` Choose from: ${known.join(", ")}.` : "";
  const detail = `There is no ${kinds.join(" or ")} ${JSON.stringify(name.slice(0, 80))}.${hint}`;
  throw new HttpError(404, "not_found", detail);
}
