import { nameMistake } from "../../core/config/ranges.ts";
import { cronOf, requireTimezone } from "../../core/team/cron.ts";
import type { Inspector } from "./inspector.ts";

export function inspectSchedules(inspector: Inspector): void {
  const { team } = inspector;
  const names = new Set<string>();
  for (const [index, { name, cron, timezone, run }] of (team.settings.schedules ?? []).entries()) {
    const at = ["schedules", index];
    inspector.report(
      [...at, "name"],
      names.has(name) ? `Two schedules are named "${name}". Rename one.` : nameMistake(name),
    );
    names.add(name);
    inspector.attempt([...at, "cron"], () => cronOf({ cron }));
    inspector.attempt([...at, "timezone"], () => requireTimezone(timezone));
    if (team.find(run)) continue;
    inspector.unknown([...at, "run"], "agent or workflow", run, () => team.definitions(), "Declare it.");
  }
}
