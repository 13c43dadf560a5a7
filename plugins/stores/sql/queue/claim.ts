import type { Command, ConcurrencyLimit, TakenRun, Taker } from "../../../../core/contracts/store.ts";
import { firstLaneAt, priorityOf } from "../../../queue/lanes.ts";
import type { HistoryCache } from "../history_cache.ts";
import { entriesIn } from "../journal.ts";
import { RECORD, recordOf, type RunRow } from "../runs.ts";
import { all, join, type Script, sql } from "../script.ts";
import { moveTo } from "../update.ts";
import { hold } from "./held.ts";
import { countedOf, type CountedRow, IN_LANES, IN_ORDER, roomUnder } from "./pending.ts";

/** What a worker asks of the lanes whose turn it is. */
export interface Wanted {
  readonly lanes: readonly string[];
  readonly count: number;
  readonly lease: Parameters<Taker["take"]>[1];
  readonly limits: readonly ConcurrencyLimit[];
}

interface Candidate extends CountedRow, Pick<RunRow, "no" | "version" | "lane"> {
  readonly begun: 0 | 1;
}

type ClaimedRow = RunRow & { readonly journal: string | null; readonly command_list: string | null };

/** How many runs that are held back one claim can get past. */
const MOST_HELD = 200;
/** A journal of more entries is read apart, if at all: the worker may still have the run's machines. */
const MOST_ENTRIES = 32;

/** Claims runs from the lanes in turn. With limits it needs a transaction, and otherwise one statement writes. */
export function* claim({ lanes, count, lease, limits }: Wanted, cache: HistoryCache): Script<TakenRun[]> {
  // Claims under limits go one after another, so that each counts those before it.
  if (limits.length) yield sql`SELECT 1 FROM troupe.marks WHERE name = 'origin' FOR UPDATE`;
  const room = yield* roomUnder(limits);
  const top = Math.max(...lanes.map(priorityOf));
  // Enough for one lane to fill the slots that the others leave, and one more to show whether it has more.
  const depth = count - lanes.filter((lane) => priorityOf(lane) === top).length + 2 +
    (limits.length ? Math.ceil(MOST_HELD / lanes.length) : 0);
  const heads = yield* headsOf(lanes, top, depth);

  const chosen: Candidate[] = [];
  const held = new Map<string, Candidate[]>();
  for (const { run, round } of inTurns(heads)) {
    // What the lane has beyond this might be next.
    if (chosen.length === count || round === depth - 1) break;
    const counted = countedOf(run);
    const key = room.holdsBack(counted);
    if (key) held.set(key, [...held.get(key) ?? [], run]);
    else {
      room.add(counted);
      chosen.push(run);
    }
  }
  for (const [key, runs] of held) yield hold(key, runs);
  const rows = chosen.length ? yield* claimAll(chosen, lease) : [];

  // One that was chosen and not claimed has moved on.
  const seenTo = new Set([chosen, ...held.values()].flat());
  for (const [lane, runs] of heads) if (runs.some((run) => !seenTo.has(run))) yield { due: lane };
  const runs: TakenRun[] = [];
  for (const row of rows) runs.push(yield* takenOf(row, cache));
  return runs;
}

/** The first runs of each lane. A lane of a higher priority is added, as another worker may be having its turn. */
function* headsOf(lanes: readonly string[], top: number, depth: number): Script<Map<string, Candidate[]>> {
  const higher = join([
    `(SELECT lane ${IN_LANES}`,
    sql`AND lane >= ${firstLaneAt(top + 1)} ORDER BY lane DESC LIMIT 1)`,
  ]);
  const selects = [higher, ...lanes.map((lane) => sql`${lane}`)].map((lane) =>
    join([
      `SELECT * FROM (SELECT no, version, lane, begun, name, user_id, labels ${IN_LANES} AND lane =`,
      lane,
      IN_ORDER,
      sql`LIMIT ${depth}) AS head`,
    ])
  );
  const rows = yield* all<Candidate>(join(selects, " UNION ALL "));
  return Map.groupBy(rows.sort((a, b) => b.begun - a.begun || a.no - b.no), ({ lane }) => lane);
}

function inTurns(heads: ReadonlyMap<string, Candidate[]>): { run: Candidate; round: number }[] {
  return [...heads.values()].flatMap((runs) => runs.map((run, round) => ({ run, round })))
    .sort((a, b) => priorityOf(b.run.lane) - priorityOf(a.run.lane) || a.round - b.round);
}

/** One statement claims those that are as they were seen, and reads their journals and commands. */
function* claimAll(runs: readonly Candidate[], lease: Wanted["lease"]): Script<ClaimedRow[]> {
  const rows = yield* all<ClaimedRow>(join([
    "UPDATE troupe.runs SET version = version + 1, updated_at = troupe.clock(),",
    moveTo(lease),
    "WHERE",
    join(runs.map(({ no, version }) => sql`(no = ${no} AND version = ${version})`), " OR "),
    `RETURNING ${RECORD},
      (SELECT json_agg(json_build_array(first_seq, last_seq, entries)) FROM troupe.journal
        WHERE run = runs.no AND first_seq <= ${MOST_ENTRIES}) AS journal,
      (SELECT json_agg(json_build_array(place, command)) FROM troupe.commands
        WHERE run = runs.no AND place < ${MOST_ENTRIES}) AS command_list`,
  ]));
  return runs.flatMap(({ no }) => rows.filter((row) => row.no === no));
}

function* takenOf(row: ClaimedRow, cache: HistoryCache): Script<TakenRun> {
  const record = recordOf(row);
  const journal = inPlace<[number, number, string]>(row.journal)
    .map(([first_seq, last_seq, entries]) => ({ first_seq, last_seq, entries, session: row.session }));
  const commands = inPlace<[number, string]>(row.command_list);
  try {
    const isWhole = journal.every(({ last_seq }) => last_seq < MOST_ENTRIES);
    return {
      record,
      entries: isWhole ? yield* entriesIn(record.id, journal, 0, cache) : undefined,
      commands: commands.length === row.commands
        ? commands.map(([, json]): Command => JSON.parse(json))
        : undefined,
    };
  } catch {
    // Damage is for this run to meet as it reads, and not for the others that are claimed with it.
    return { record };
  }
}

function inPlace<Row extends [number, ...unknown[]]>(json: string | null): Row[] {
  return (JSON.parse(json ?? "[]") as Row[]).sort(([a], [b]) => a - b);
}
