import assert from "node:assert/strict";
import { hasPostgres, postgresTest } from "../support/postgres.ts";
import { soakFleet } from "./fleet/soak.ts";
import { type Scene, soak } from "./soak.ts";

async function survives(scene: Scene, seed: number) {
  const { faults, figures } = await soak(scene, 4, seed);
  assert.deepEqual(faults, []);
  assert.ok(figures["Kills inside a run"] > 0 && figures["Signals"] > 0, JSON.stringify(figures));
}

Deno.test("kills of a program that uses an MCP server lose no run, and repeat no effect", () =>
  survives({ door: "library", mcp: true }, 7));

Deno.test("kills of a batch lose no item, and repeat no effect", () => survives({ door: "batch" }, 8));

Deno.test("kills of a server lose no run, and repeat no effect", () => survives({ door: "server" }, 9));

postgresTest(
  "kills of a program on PostgreSQL lose no run, and repeat no effect",
  (postgres) => survives({ door: "library", postgres }, 10),
);

Deno.test(
  "kills among three workers lose no run, and leave none standing still",
  { ignore: !hasPostgres },
  async () => {
    const { faults, figures } = await soakFleet({ kills: 2, failovers: 0, seed: 11 });
    assert.deepEqual(Object.values(faults).flat(), []);
    assert.ok(
      figures["Kills inside a run"] > 0 && figures["Approvals for untrusted text"] > 0,
      JSON.stringify(figures),
    );
  },
);
