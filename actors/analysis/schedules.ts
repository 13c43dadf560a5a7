import { nameMistake, RANGES } from "../../core/config/ranges.ts";
import { cronOf, requireTimezone } from "../../core/team/cron.ts";
import { validate } from "../../core/team/schema.ts";
import type { Inspector } from "./inspector.ts";

export async function inspectSchedules(inspector: Inspector): Promise<void> {
  const { team } = inspector;
  const names = new Set<string>();
  for (const [index, schedule] of (team.settings.schedules ?? []).entries()) {
    const { name, cron, timezone, run, variables = {} } = schedule;
    const at = ["schedules", index];
    inspector.report(
      [...at, "name"],
      names.has(name) ? `Two schedules are named "${name}". Rename one.` : nameMistake(name),
    );
    names.add(name);
    inspector.numbers(at, schedule, { priority: RANGES.priority });
    inspector.attempt([...at, "cron"], () => cronOf({ cron }));
    inspector.attempt([...at, "timezone"], () => requireTimezone(timezone));
    const target = team.find(run);
    if (!target) {
      inspector.unknown([...at, "run"], "agent or workflow", run, () => team.definitions(), "Declare it.");
    }
    const schema = target && "inputSchema" in target && target.inputSchema;
    // A schema that cannot be read is reported where it stands.
    const checked = schema && await validate(schema, variables).catch(() => undefined);
    if (checked && checked.problem !== undefined) {
      inspector.report(
        [...at, "variables"],
        `They do not fit the input schema of "${run}". ${checked.problem}`,
      );
    }
  }
}
