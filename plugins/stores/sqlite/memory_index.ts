import { sql, type Statement } from "../sql/script.ts";

/** A full-text index of the memories, which triggers keep up to date. */
export const MEMORY_INDEX = `
    CREATE VIRTUAL TABLE memory_index USING fts5(scope, terms, content=memories, content_rowid=no, tokenize=ascii);
    CREATE TRIGGER memory_added AFTER INSERT ON memories BEGIN
      INSERT INTO memory_index (rowid, scope, terms) VALUES (new.no, new.scope, new.terms);
    END;
    CREATE TRIGGER memory_removed AFTER DELETE ON memories BEGIN
      INSERT INTO memory_index (memory_index, rowid, scope, terms) VALUES ('delete', old.no, old.scope, old.terms);
    END;
    CREATE TRIGGER memory_replaced AFTER UPDATE ON memories BEGIN
      INSERT INTO memory_index (memory_index, rowid, scope, terms) VALUES ('delete', old.no, old.scope, old.terms);
      INSERT INTO memory_index (rowid, scope, terms) VALUES (new.no, new.scope, new.terms);
    END;`;

export function searchMemories(scope: string, terms: readonly string[], limit: number): Statement {
  const match = `scope: "${scope}" AND terms: ("${terms.join('" OR "')}")`;
  return sql`
    SELECT id, text, created_at, untrusted FROM memory_index JOIN memories ON no = memory_index.rowid
    WHERE memory_index MATCH ${match} ORDER BY bm25(memory_index, 0, 1), no DESC LIMIT ${limit}`;
}
