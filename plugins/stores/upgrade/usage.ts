import type { NewRun } from "../../../core/contracts/store.ts";
import { tenantOf } from "../../../core/data/tenant.ts";
import { fromColumn, parse } from "../sql/columns.ts";
import { type Script, sql } from "../sql/script.ts";
import { addUsage, FULL, USERS } from "../sql/usage.ts";
import { type LogRow, spentIn } from "../sql/usage_log.ts";
import { addClue } from "./clues.ts";
import { forEachRow, unlessDamaged } from "./rows.ts";

interface RollupRow {
  readonly user_id: string | null;
  readonly day: string;
  readonly labels: string;
}

export function* upgradeUsage(): Script<void> {
  yield* forEachRow<LogRow>("usage_log", {}, (row) => unlessDamaged(fold(row)));
  yield sql`DELETE FROM troupe.usage_log`;
  // These added one user id up across tenants.
  yield sql`DELETE FROM troupe.usage WHERE rollup_key LIKE 'users %' AND rollup_key <> ${USERS}`;
  const full = { key: "id", where: `rollup_key = '${FULL}'` };
  yield* forEachRow<RollupRow>("usage", full, (row) => unlessDamaged(noteDay(row)));
}

/** Where the labels are now, format 2 logged all of a run's details, with the start of its message. */
function* fold(row: LogRow): Script<void> {
  const { labels = {} } = parse<Partial<NewRun>>(row.labels ?? "{}", "usage");
  yield* addUsage([{ ...spentIn(row), labels }]);
}

function* noteDay({ user_id, day, labels }: RollupRow): Script<void> {
  yield* addClue(user_id && fromColumn(user_id), day, tenantOf({ labels: parse(labels, "usage") }));
}
