// The tool has the default settings, so the start of each call is synced to disk.

import { join } from "node:path";
import type { Converse, Setting } from "../contract.ts";
import { open as openTroupe } from "./troupe.ts";

export function open(setting: Setting): Promise<Converse> {
  return openTroupe(setting, { store: join(setting.dir, "runs.db") }, false);
}
