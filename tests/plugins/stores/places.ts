// A place for a SQL store, with plain SQL on it. It is empty, or has a store that a release wrote.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { gunzipSync } from "node:zlib";
import type { Cluster } from "../../support/postgres.ts";
import { scratch } from "./fixtures.ts";

const unpacked = (name) =>
  gunzipSync(readFileSync(new URL(`../../fixtures/stores/${name}.gz`, import.meta.url)));

export function inFile(fixture?: string) {
  const temp = scratch();
  if (fixture) writeFileSync(temp.file, unpacked(`${fixture}.db`));
  function use(work) {
    const db = new DatabaseSync(temp.file);
    try {
      db.exec("PRAGMA busy_timeout = 5000");
      return work(db);
    } finally {
      db.close();
    }
  }
  const plain = (text) => text.replaceAll("troupe.now_ms()", "0").replaceAll("troupe.", "");
  const rows = (text) => use((db) => db.prepare(plain(text)).all());
  const names = (type) =>
    rows(`SELECT name FROM sqlite_schema WHERE type = '${type}' ORDER BY 1`).map(({ name }) => name);
  return {
    location: temp.file,
    /** What version 0.2 reads in it. */
    released: fixture && JSON.parse(unpacked(`${fixture}.db.json`).toString()),
    exec: (text) => Promise.try(() => use((db) => db.exec(plain(text)))),
    value: (text) => Promise.try(() => String(Object.values(rows(text)[0])[0])),
    /** The tables that have a word. */
    holders: (word) =>
      names("table").filter((name) => JSON.stringify(rows(`SELECT * FROM ${name}`)).includes(word)),
    /** Changes with anything in the store. */
    image: () =>
      JSON.stringify([
        rows("PRAGMA user_version"),
        ...names("table").map((name) => rows(`SELECT * FROM ${name}`)),
      ]),
    /** Its columns and indexes. */
    shape: () => [
      ...names("table").flatMap((table) =>
        rows(`PRAGMA table_info(${table})`).map(({ name }) => `${table}.${name}`)
      ),
      ...names("index").filter((name) => !name.startsWith("sqlite_")),
    ],
    files: () => readdirSync(temp.dir),
    [Symbol.dispose]: temp[Symbol.dispose],
  };
}

export async function inPostgres(cluster: Cluster, fixture?: string) {
  const location = await cluster.database();
  if (fixture) await cluster.restore(location, unpacked(`${fixture}.sql`));
  const run = (text) => cluster.sql(location, text);
  const lines = async (text) => (await run(text)).split("\n").filter(Boolean);
  const tables = "FROM pg_tables WHERE schemaname LIKE 'troupe%'";
  const content = "query_to_xml(format('TABLE %I.%I', schemaname, tablename), true, false, '')::text";
  return {
    location,
    released: fixture && JSON.parse(unpacked(`${fixture}.sql.json`).toString()),
    exec: run,
    value: run,
    holders: (word) =>
      lines(
        `SELECT tablename ${tables} AND CASE WHEN schemaname LIKE 'troupe%' THEN ${content} LIKE '%${word}%' END`,
      ),
    image: () => run(`SELECT ${content} ${tables} ORDER BY schemaname, tablename`),
    shape: () =>
      lines(`
        SELECT table_name || '.' || column_name FROM information_schema.columns
        WHERE table_schema = 'troupe' AND table_name IN (SELECT tablename ${tables})
        UNION SELECT indexname FROM pg_indexes WHERE schemaname = 'troupe' AND indexname !~ '_p?key$'`),
    [Symbol.dispose]() {},
  };
}
