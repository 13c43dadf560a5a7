import { renameSync, rmSync } from "node:fs";
import { FORMAT } from "../sql/tables.ts";
import { Connection } from "../sqlite/connection.ts";
import { patiently } from "../sqlite/failures.ts";
import { createPrivately, openFile } from "../sqlite/file.ts";
import { formatOf } from "../sqlite/format.ts";
import { SQLITE } from "./dialects.ts";
import { migrate, requireUnheld } from "./migration.ts";
import type { Older } from "./upgrading.ts";
import { View } from "./view.ts";

/** Another process may be upgrading the file. */
const PATIENCE_MS = 60_000;

export function olderFile(path: string): Older {
  return {
    view: () =>
      View.of(async (view) => {
        await copyFile(path, view.path);
        return formatOf(view.connection, path);
      }),

    async migrate(): Promise<void> {
      const file = await openFile(path);
      try {
        file.exec("PRAGMA synchronous = FULL");
        await patiently(() => file.exec("BEGIN IMMEDIATE"), PATIENCE_MS);
        const format = formatOf(file, path);
        if (format === FORMAT) return;
        file.run(requireUnheld(path, SQLITE));
        await keepCopy(path, `${path}.format-${format}`);
        file.run(migrate(format, SQLITE));
        file.exec("COMMIT");
      } finally {
        file.close();
      }
    },
  };
}

/** A copy that was cut short never has the name of a whole one. */
async function keepCopy(path: string, copy: string): Promise<void> {
  const draft = `${copy}.part`;
  for (const suffix of ["", "-journal", "-wal", "-shm"]) rmSync(draft + suffix, { force: true });
  try {
    createPrivately(draft);
    await copyFile(path, draft);
    renameSync(draft, copy);
  } finally {
    rmSync(draft, { force: true });
  }
}

async function copyFile(from: string, to: string): Promise<void> {
  const file = new Connection(from);
  try {
    // Once a read has begun, the copy waits for no lock.
    await patiently(() => file.exec("SAVEPOINT copy; SELECT count(*) FROM sqlite_schema"));
    await file.copyTo(to);
  } finally {
    file.close();
  }
}
