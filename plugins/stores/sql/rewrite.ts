import type { Command, NewRun, Recoding, SessionRecord } from "../../../core/contracts/store.ts";
import type { Message } from "../../../core/data/message.ts";
import type { RunResult } from "../../../core/data/result.ts";
import { termsOf } from "../words.ts";
import { inBatches } from "./batches.ts";
import { fromColumn, parse, toColumn } from "./columns.ts";
import { type JournalRow, recodeRow } from "./journal_rows.ts";
import { sweepAll } from "./removal.ts";
import { all, type Database, join, type Script, type Statement, type Value } from "./script.ts";
import { split } from "./sessions.ts";

type Row = Record<string, string>;

/** A table that holds content. */
interface Table {
  readonly name: string;
  /** The columns of its primary key. */
  readonly key: readonly string[];
  /** The columns that change. */
  recode(row: Row): Record<string, Value>;
}

/** Rewrites a few rows in each transaction, so that runs go on meanwhile. */
export async function rewrite(db: Database, recoding: Recoding): Promise<void> {
  await sweepAll(db);
  for (const table of tablesOf(recoding)) {
    let last: Row | undefined;
    await inBatches(async (size) => {
      const rows = await db.write(() => rewriteSome(table, last, size));
      last = rows.at(-1);
      return rows.length === size;
    });
  }
  await db.scrub();
}

function* rewriteSome({ name, key, recode }: Table, last: Row | undefined, count: number): Script<Row[]> {
  const compare = (operator: string, row: Row): Statement => ({
    text: `WHERE (${key}) ${operator} (${key.map(() => "?")})`,
    values: key.map((column) => row[column]),
  });
  const rows = yield* all<Row>(join([
    `SELECT * FROM troupe.${name}`,
    last ? compare(">", last) : "",
    { text: `ORDER BY ${key} LIMIT ? FOR UPDATE`, values: [count] },
  ]));
  for (const row of rows) {
    const columns = Object.entries(recode(row)).map(([column, value]) => ({
      text: `${column} = ?`,
      values: [value],
    }));
    yield join([`UPDATE troupe.${name} SET`, join(columns, ", "), compare("=", row)]);
  }
  return rows;
}

function tablesOf(to: Recoding): Table[] {
  /** A message in a shared list is rewritten in its own row, and keeps its id. So the list stays as it is. */
  function json<T extends object>(column: string, subject: string, recode: (value: T) => T): string {
    const { list, json } = split(column);
    return (list ? `#${list} ` : "") + JSON.stringify(recode(parse<T>(json, subject)));
  }

  const describe = (run: Partial<NewRun>): Partial<NewRun> =>
    run.message === undefined ? run : { ...run, message: to.text(run.message) };

  return [{
    name: "runs",
    key: ["no"],
    recode: ({ id, details, result }) => ({
      details: details && json(details, `description of run "${id}"`, describe),
      result: result && json<RunResult>(result, `result of run "${id}"`, to.result),
    }),
  }, {
    name: "journal",
    key: ["run", "first_seq"],
    recode: (row) => ({ entries: recodeRow(row as unknown as JournalRow, "journal of a run", to.entry) }),
  }, {
    name: "commands",
    key: ["run", "id"],
    recode: ({ id, command }) => ({ command: json<Command>(command, `command "${id}"`, to.command) }),
  }, {
    name: "sessions",
    key: ["no"],
    recode: ({ summary, record }) => ({
      record: json<SessionRecord>(record, `session ${summary}`, to.session),
    }),
  }, {
    name: "transcripts",
    key: ["no"],
    recode: ({ run_id, messages }) => ({
      messages: json<Message[]>(messages, `transcript of run "${run_id}"`, (part) => part.map(to.message)),
    }),
  }, {
    name: "messages",
    key: ["id"],
    recode: ({ body }) => ({ body: json<Message>(body, "history of a session", to.message) }),
  }, {
    name: "memories",
    key: ["no"],
    recode(row): Row {
      const text = to.text(fromColumn(row.text));
      return { text: toColumn(text), terms: termsOf(text).join(" ") };
    },
  }, {
    name: "cursors",
    key: ["id"],
    recode: ({ value }) => ({ value: toColumn(to.cursor(fromColumn(value))) }),
  }];
}
