import type { NewRun } from "../../core/contracts/store.ts";
import { messageOf, WorkflowExecutionError } from "../../core/data/errors.ts";
import type { Labels } from "../../core/data/state.ts";
import type { Secrets } from "../../core/team/secrets.ts";
import type { Team } from "../../core/team/team.ts";

/** What a run's tools need and its record must not hold, with the credentials to keep out of that. */
export interface RunDeps {
  readonly deps?: unknown;
  readonly secrets: Secrets;
}

/** Asks each plugin that makes deps. Where several do, their members are put together. `secrets` may be a run's own. */
export async function loadDeps(
  team: Team,
  { id: runId, userId }: Pick<NewRun, "id" | "userId">,
  labels: Labels = {},
  known?: Secrets,
): Promise<RunDeps> {
  const makers = team.plugins.filter((plugin) => plugin.deps);
  if (!makers.length) return { secrets: team.secrets };
  const secrets = known ?? team.secrets.child();
  const secret = (value: string): string => {
    if (typeof value === "string") secrets.add(value);
    return value;
  };
  try {
    const all = await Promise.all(makers.map((plugin) => plugin.deps!({ runId, userId, labels, secret })));
    return { deps: all.length === 1 ? all[0] : Object.assign({}, ...all), secrets };
  } catch (error) {
    // The cause is left off, as it may hold what `secret` was given.
    throw new WorkflowExecutionError(
      secrets.redact(`Making the deps of the run "${runId}" failed: ${messageOf(error)}`),
    );
  }
}
