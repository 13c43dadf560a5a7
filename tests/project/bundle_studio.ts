// Writes apps/studio/bundle.json from apps/studio/web. Run it after a change there: deno task bundle
// With --check it writes nothing, and fails where the file is stale.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { build, stop } from "esbuild";
import { licensesOf } from "../../scripts/licenses.ts";

const STUDIO: string = join(import.meta.dirname!, "../../apps/studio");
const BUNDLE: string = join(STUDIO, "bundle.json");

const { outputFiles: [script, styles], metafile } = await build({
  absWorkingDir: STUDIO,
  entryPoints: ["web/main.tsx", "web/styles/main.css"],
  outdir: "out",
  write: false,
  metafile: true,
  bundle: true,
  minify: true,
  format: "esm",
  jsx: "automatic",
  jsxImportSource: "preact",
  legalComments: "none",
  banner: { js: "/*! The licences of the packages in this file are in licenses.txt, beside it. */" },
});
await stop();

const licenses: string = licensesOf(Object.keys(metafile.inputs), STUDIO);
const bundle: string = `${JSON.stringify({ script: script.text, styles: styles.text, licenses }, null, 2)}\n`;

if (!process.argv.includes("--check")) writeFileSync(BUNDLE, bundle);
else if (readFileSync(BUNDLE, "utf8") !== bundle) {
  console.error("apps/studio/bundle.json is stale. Run `deno task bundle`, and commit the file.");
  process.exitCode = 1;
}
