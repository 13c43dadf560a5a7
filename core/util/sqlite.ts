import process from "node:process";

/** Node 22 calls the module experimental as it loads. No other code can run, and warn, in between. */
export function loadSqlite(): typeof import("node:sqlite") {
  const { emitWarning } = process;
  process.emitWarning = (): void => {};
  try {
    const sqlite = process.getBuiltinModule("node:sqlite");
    if (!sqlite) {
      throw new Error("This runtime has no node:sqlite. Use Deno, Node 22.16 or later, or Bun 1.5.");
    }
    return sqlite;
  } finally {
    process.emitWarning = emitWarning;
  }
}
