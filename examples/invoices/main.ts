// Each command is a process of its own, as the inbox, the manager's page and the bank's webhook would be.
import { readFile } from "node:fs/promises";
import process from "node:process";
import type { RunResult } from "@troupe/agents";
import { createTeam } from "./team.ts";

const USAGE =
  "Usage: main.ts settle RUN FILE | answer RUN JSON | bank TRANSFER JSON | resume RUN | happened RUN REFERENCE | retry RUN";

const [command, id, argument] = process.argv.slice(2);
const troupe = await createTeam("runs.db");

async function perform(): Promise<RunResult[]> {
  switch (command) {
    case "settle": {
      const text = await readFile(argument, "utf8");
      return [await troupe.run("settle", "", { runId: id, variables: { text } }).result];
    }
    case "answer":
      return [await troupe.answer(id, { value: JSON.parse(argument) }).result];
    case "bank": {
      const { runIds } = await troupe.publish("transfer", id, JSON.parse(argument));
      return await Promise.all(runIds.map((runId) => troupe.runs.get(runId)));
    }
    case "resume":
      return [await troupe.resume(id).result];
    case "happened":
      return [await troupe.answer(id, { value: argument }).result];
    case "retry":
      return [await troupe.answer(id, { approved: true }).result];
    default:
      throw new Error(USAGE);
  }
}

try {
  for (const { runId, status, waiting, error, output } of await perform()) {
    const waits = waiting.map(({ kind, question, signal, tool }) => `${kind}: ${question ?? signal ?? tool}`);
    console.log(runId, status, error?.message ?? (waits.join(", ") || JSON.stringify(output)));
  }
} catch (error) {
  console.error(String(error));
  process.exitCode = 1;
} finally {
  await troupe.close();
}
