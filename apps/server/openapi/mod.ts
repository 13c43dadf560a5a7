import type { Profile } from "../../../mod.ts";
import { describeRoutes, type Document } from "./routes.ts";
import { withTeam } from "./team.ts";

const byLock = new Map<boolean, Document>();

/** The OpenAPI document. It holds no prompt. */
export function describe(basePath: string, isLocked: boolean, team: readonly Profile[]): object {
  if (!byLock.has(isLocked)) byLock.set(isLocked, describeRoutes(isLocked));
  return { ...withTeam(byLock.get(isLocked)!, team), servers: [{ url: basePath || "/" }] };
}
