import type { Memory, MemoryBackend } from "../../../core/contracts/store.ts";
import { termsOf } from "../words.ts";
import { fromColumn, ownKey, toColumn } from "./columns.ts";
import { all, change, type Database, sql } from "./script.ts";

export interface MemoryRow {
  readonly scope: string;
  readonly id: string;
  readonly text: string;
  readonly terms: string;
  readonly created_at: string;
}

export function memoriesIn(db: Database): MemoryBackend {
  return {
    async add(scope, { id, text, createdAt }): Promise<void> {
      const terms = termsOf(text).join(" ");
      const upsert = sql`
        INSERT INTO troupe.memories (scope, id, text, terms, created_at)
        VALUES (${ownKey(scope, scope.namespace)}, ${toColumn(id)}, ${toColumn(text)}, ${terms}, ${createdAt})
        ON CONFLICT (scope, id)
        DO UPDATE SET text = excluded.text, terms = excluded.terms, created_at = excluded.created_at`;
      await db.write(() => change(upsert), { single: true });
    },

    async search(scope, query, limit): Promise<Memory[]> {
      const terms = termsOf(query);
      if (!terms.length) return [];
      const rows = await db.read(() =>
        all<MemoryRow>(db.searchMemories(ownKey(scope, scope.namespace), terms, limit))
      );
      return rows.map(memoryOf);
    },

    async list(scope, limit): Promise<Memory[]> {
      const newest = sql`
        SELECT id, text, created_at FROM troupe.memories WHERE scope = ${ownKey(scope, scope.namespace)}
        ORDER BY no DESC LIMIT ${limit}`;
      return (await db.read(() => all<MemoryRow>(newest))).map(memoryOf);
    },

    async remove(scope, id): Promise<boolean> {
      const removal = sql`
        DELETE FROM troupe.memories WHERE scope = ${ownKey(scope, scope.namespace)} AND id = ${toColumn(id)}`;
      return await db.write(() => change(removal), { single: true }) > 0;
    },
  };
}

function memoryOf(row: MemoryRow): Memory {
  return { id: fromColumn(row.id), text: fromColumn(row.text), createdAt: row.created_at };
}
