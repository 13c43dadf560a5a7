import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { VERSION } from "../../mod.ts";
import { ENTRY_POINTS, read } from "../support/checkout.ts";
import { describeApi, SNAPSHOT } from "./public_api.ts";

Deno.test("the public API is as promised: after an addition, run `deno task api`", async () => {
  assert.deepEqual(
    (await describeApi()).split("\n"),
    readFileSync(SNAPSHOT, "utf8").split(/\r?\n/),
  );
});

Deno.test("JSR and npm get the same version and entry points", () => {
  const npm = JSON.parse(read("package.json"));
  assert.deepEqual([npm.version, JSON.parse(read("deno.json")).version], [
    VERSION,
    VERSION,
  ]);
  const compiled = Object.entries(ENTRY_POINTS).map((
    [subpath, file],
  ) => [subpath, file.replace(/^\.(.*)ts$/, "./dist$1js")]);
  assert.deepEqual(
    Object.entries(npm.exports).filter(([subpath]) => !subpath.endsWith(".json")).sort(),
    compiled.sort(),
  );
});
