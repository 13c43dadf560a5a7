import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { CHECKOUT, exec } from "./checkout.ts";

const CACHE = join(CHECKOUT, "tests/node_modules/.cache/troupe");

/** Unlike Node's `cp`, it keeps the files' owners. */
const copy = (from: string, to: string) => exec(["cp", "-Rp", from, to]);

/** Has `make` create the folder the first time, and copies that one for as long as the recipe stays the same. */
export async function cachedFolder(path: string, recipe: unknown, make: () => Promise<void>) {
  const cached = join(CACHE, createHash("sha256").update(JSON.stringify(recipe)).digest("hex"));
  if (existsSync(cached)) return void await copy(cached, path);

  await make();
  const draft = join(CACHE, crypto.randomUUID());
  await mkdir(CACHE, { recursive: true });
  await copy(path, draft);
  // The rename fails where another test got there first.
  await rename(draft, cached).catch(() => rm(draft, { recursive: true }));
}
