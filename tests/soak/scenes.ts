// Spreads kills of one process over the ways in which orders come in, and over both stores.
import { hasPostgres, startPostgres } from "../support/postgres.ts";
import { type Scene, soak } from "./soak.ts";

export interface Plan {
  kills: number;
  seed: number;
  /** Ends it early, with a report. */
  signal?: AbortSignal;
  onProgress?(text: string): void;
}

/** Each store is read whole after each kill, so it is kept small. */
const KILLS_A_STORE = 20;

export async function soakScenes({ kills, seed, signal, onProgress }: Plan) {
  await using postgres = hasPostgres ? await startPostgres() : undefined;
  const scenes: Scene[] = [
    { door: "library" },
    { door: "server" },
    { door: "batch" },
    { door: "library", postgres },
    { door: "library", mcp: true },
    { door: "library" },
    { door: "batch" },
    { door: "library", postgres },
    { door: "library" },
    { door: "server", postgres },
  ];
  const totals: Record<string, number> = {};
  const found: string[] = [];

  for (let round = 0; round * KILLS_A_STORE < kills && !signal?.aborted; round++) {
    const scene = scenes[round % scenes.length];
    const name = `${scene.door}${scene.mcp ? " with MCP" : ""} on ${
      scene.postgres ? "PostgreSQL" : "SQLite"
    }`;
    const count = Math.min(KILLS_A_STORE, kills - round * KILLS_A_STORE);
    const { faults, figures, dir } = await soak(scene, count, seed * 100_000 + round);
    for (const [figure, value] of Object.entries({ ...figures, [`Kills, ${name}`]: count })) {
      totals[figure] = (totals[figure] ?? 0) + value;
    }
    found.push(...faults);
    onProgress?.(`${round * KILLS_A_STORE + count} of ${kills} kills (${name})`);
    if (faults.length) onProgress?.(`${faults.join("\n")}\nThe files of these faults are in ${dir}.`);
  }
  return { faults: { "Runs lost, effects repeated and other faults": found }, figures: totals };
}
