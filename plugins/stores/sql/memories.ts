import type { Memory, MemoryBackend, MemoryScope } from "../../../core/contracts/store.ts";
import { termsOf } from "../words.ts";
import { fromColumn, ownKey, parse, toColumn, whoseKey } from "./columns.ts";
import { all, change, type Database, type Script, sql, type Statement } from "./script.ts";

export interface MemoryRow {
  readonly scope: string;
  readonly id: string;
  readonly text: string;
  readonly terms: string;
  readonly created_at: string;
  readonly untrusted: string | null;
}

export function memoriesIn(db: Database): MemoryBackend {
  function select(scope: MemoryScope, statement: (key: string) => Statement): Promise<Memory[]> {
    return db.read(function* (): Script<Memory[]> {
      return (yield* all<MemoryRow>(statement(yield* keyToRead(scope)))).map(memoryOf);
    });
  }

  return {
    async add(scope, { id, text, createdAt, untrusted }): Promise<void> {
      const terms = termsOf(text).join(" ");
      const sources = untrusted ? JSON.stringify(untrusted) : null;
      const upsert = (): Script<number> =>
        change(sql`
        INSERT INTO troupe.memories (scope, id, text, terms, created_at, untrusted, whose)
        VALUES (${ownKey(scope, scope.namespace)}, ${toColumn(id)}, ${toColumn(text)}, ${terms}, ${createdAt},
          ${sources}, ${whoseKey(scope)})
        ON CONFLICT (scope, id)
        DO UPDATE SET text = excluded.text, terms = excluded.terms, created_at = excluded.created_at,
          untrusted = excluded.untrusted`);
      await db.write(upsert, { single: true, again: upsert });
    },

    async search(scope, query, limit): Promise<Memory[]> {
      const terms = termsOf(query);
      return terms.length ? await select(scope, (key) => db.searchMemories(key, terms, limit)) : [];
    },

    list: (scope, limit) =>
      select(scope, (key) =>
        sql`
        SELECT id, text, created_at, untrusted FROM troupe.memories WHERE scope = ${key} ORDER BY no DESC LIMIT ${limit}`),

    async remove(scope, id): Promise<boolean> {
      const removal = sql`
        DELETE FROM troupe.memories WHERE scope = ${ownKey(scope, scope.namespace)} AND id = ${toColumn(id)}`;
      return await db.write(() => change(removal), { single: true }) > 0;
    },
  };
}

/** A read that names no tenant, not even null, finds a user whom only one tenant has. */
function* keyToRead(scope: MemoryScope): Script<string> {
  const key = ownKey(scope, scope.namespace);
  if (scope.tenant !== undefined) return key;
  const found = yield* all<MemoryRow>(sql`
    SELECT DISTINCT scope FROM troupe.memories WHERE scope BETWEEN ${key} AND ${`${key}z`} LIMIT 2`);
  return found.length === 1 ? found[0].scope : key;
}

function memoryOf(row: MemoryRow): Memory {
  const memory = { id: fromColumn(row.id), text: fromColumn(row.text), createdAt: row.created_at };
  return row.untrusted ? { ...memory, untrusted: parse<string[]>(row.untrusted, "memory") } : memory;
}
