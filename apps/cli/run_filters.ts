import type { Labels, RunFilter, RunStatus } from "../../mod.ts";
import { STATUSES } from "../statuses.ts";
import type { Command } from "./command.ts";
import { labelFlag, oneOf, pointInTime } from "./flags.ts";

export interface FilterFlags {
  readonly status?: RunStatus;
  readonly name?: string;
  readonly user?: string;
  readonly label?: Labels;
  readonly since?: string;
  readonly until?: string;
  readonly after?: string;
}

/** The flags that say which runs a command is about. */
export const FILTER_FLAGS: Command["options"] = {
  "--status <status>": { help: `Only those that are ${STATUSES.join(", ")}`, parse: oneOf(STATUSES) },
  "--name <name>": "Only those of this agent or workflow",
  "--user <id>": "Only those of this user",
  ...labelFlag("Only those with this label. Repeat it for more"),
  "--since <time>": {
    help: "Only those started since a date, a time or an age such as 7d",
    parse: pointInTime,
  },
  "--until <time>": { help: "Only those started before it", parse: pointInTime },
  "--after <run>": "Only those older than this run",
};

export function filterOf({ status, name, user, label: labels, since, until, after }: FilterFlags): RunFilter {
  return { status, name, user, labels, since, until, after };
}
