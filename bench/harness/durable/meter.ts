// What work costs the PostgreSQL server, beside this process.

import { readdirSync, readFileSync } from "node:fs";
import pg from "pg";
import { type Cost, timed } from "../cost.ts";

/** Linux counts CPU time in hundredths of a second. */
const TICK_MS = 10;

/** The CPU of this process and of the server together, and how much the rows of all tables have grown. */
export async function metered(url: string, work: () => Promise<unknown>): Promise<Cost> {
  const client = new pg.Client(url);
  await client.connect();
  const { rows: [{ file }] } = await client.query("SELECT pg_read_file('postmaster.pid') AS file");
  const server = parseInt(file);
  const bytesBefore = await bytesInRows(client);
  const cpuBefore = cpuMsOf(server);
  const cost = await timed(work);
  const cpuMs = cost.cpuMs! + cpuMsOf(server) - cpuBefore;
  const bytes = await bytesInRows(client) - bytesBefore;
  await client.end();
  return { ...cost, cpuMs, bytes };
}

async function bytesInRows(client: pg.Client): Promise<number> {
  const { rows: tables } = await client.query(`
    SELECT format('%I.%I', schemaname, tablename) AS name FROM pg_tables
    WHERE schemaname NOT IN ('pg_catalog', 'information_schema')`);
  const sizes = tables.map(({ name }) => `SELECT pg_column_size(each.*) AS size FROM ONLY ${name} each`);
  const { rows: [{ sum }] } = await client.query(
    `SELECT sum(size) FROM (${sizes.join(" UNION ALL ")}) sizes`,
  );
  return Number(sum);
}

/** The user and system time of a process and of its children, those that have ended too. */
function cpuMsOf(parent: number): number {
  const family = readdirSync("/proc").filter((name) => /^\d+$/.test(name)).map(statusOf)
    .filter((status) => status?.pid === parent || status?.parent === parent);
  return TICK_MS * family.reduce((total, status) => total + status!.ticks, 0);
}

function statusOf(pid: string): { pid: number; parent: number; ticks: number } | undefined {
  try {
    // The fields after its name, which may have spaces.
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ").map(Number);
    return { pid: Number(pid), parent: fields[1], ticks: fields[11] + fields[12] + fields[13] + fields[14] };
  } catch {
    // It has just ended.
    return undefined;
  }
}
