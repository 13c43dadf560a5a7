// What untrusted text must not set going unasked.

import type { Tool } from "../../core/contracts/tool.ts";
import type { Definition } from "../../core/team/definition.ts";
import { targetsOf } from "../../core/team/links.ts";
import { isRemote } from "../../core/team/sources.ts";
import type { Team } from "../../core/team/team.ts";

/** What a script does, its own calls answer for. */
export function acts({ readOnly, callsTools }: Pick<Tool, "readOnly" | "callsTools">): boolean {
  return !readOnly && !callsTools;
}

/** Whether work that is handed to a definition can act with no call of a model's on the way, which could be held. */
export function actsUnasked(team: Team, definition: Definition): boolean {
  switch (definition.type) {
    case "agent":
      return isRemote(definition) || team.adapterOf(definition) !== undefined &&
          !team.adapterOf(definition)!.idempotent;
    case "function":
      return !definition.declared?.readOnly;
    // Their code cannot be seen into.
    case "code":
    case "machine":
      return true;
    default:
      return targetsOf(team, definition).some((step) => actsUnasked(team, step));
  }
}
