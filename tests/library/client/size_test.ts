import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { build, stop } from "esbuild";
import { CHECKOUT, ENTRY_POINTS } from "../../support/checkout.ts";

Deno.test("the client bundles for a browser, into less than 10 KB compressed", async () => {
  const { outputFiles: [{ contents }] } = await build({
    absWorkingDir: CHECKOUT,
    entryPoints: [ENTRY_POINTS["./client"]],
    platform: "browser",
    format: "esm",
    bundle: true,
    minify: true,
    write: false,
  }).finally(stop);
  const { length } = gzipSync(contents);
  assert.ok(length < 10_000, `it has ${length} bytes`);
});
