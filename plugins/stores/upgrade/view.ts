import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { FORMAT } from "../sql/tables.ts";
import { Connection } from "../sqlite/connection.ts";
import { explain } from "../sqlite/failures.ts";
import { SQLITE } from "./dialects.ts";
import { migrate } from "./migration.ts";

/** An upgraded copy of a store, in a temporary SQLite file that only this process has. */
export class View {
  readonly #folder = mkdtempSync(join(tmpdir(), "troupe-view-"));
  readonly path: string = join(this.#folder, "view.db");
  #connection: Connection | undefined;

  /** `fill` copies a store to the view's path or through its connection, and resolves to that store's format. */
  static async of(fill: (view: View) => Promise<number>): Promise<View> {
    const view = new View();
    try {
      const format = await fill(view);
      const { connection } = view;
      connection.exec("PRAGMA foreign_keys = ON");
      if (format < FORMAT) connection.transaction(() => connection.run(migrate(format, SQLITE)));
      return view;
    } catch (error) {
      view.close();
      throw explain(view.path, error);
    }
  }

  get connection(): Connection {
    if (this.#connection) return this.#connection;
    this.#connection = new Connection(this.path);
    this.#connection.exec(
      "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF",
    );
    // An open file outlives its name, so a process that is killed leaves no copy behind.
    if (process.platform !== "win32") rmSync(this.#folder, { recursive: true });
    return this.#connection;
  }

  close(): void {
    this.#connection?.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
