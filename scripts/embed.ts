// The last step of the npm package's build, which puts some libraries' code inside modules of dist/.
import { execSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { licensesOf } from "./licenses.ts";

const FLAGS = "--bundle --minify --platform=node --external:pg-native --log-level=error";
const METAFILE = "dist/metafile.json";
const inputs: string[] = [];

embedAsSource("plugins/knowledge/parser_thread.ts", "dist/plugins/knowledge/parser_source.js");
embedAsSource("pg", "dist/plugins/stores/postgres/driver_source.js");
bundle("providers/google/sdk.ts", "dist/providers/google/sdk.js", "esm");
writeFileSync("dist/library/setup/bundled_source.js", "export const IS_BUNDLED_SOURCE = false;\n");
writeFileSync("dist/licenses.txt", `${licensesOf(inputs, ".")}\n`);

/** A user's bundler cannot see what a thread loads. So the module that says where its code is gets that code, as text. */
function embedAsSource(entry: string, file: string): void {
  bundle(entry, file, "cjs");
  // An expression that gives the entry's exports. All that it still requires is Node's own.
  const source = `((module, require) => {
${readFileSync(file, "utf8")}
return module.exports;
})({}, process.getBuiltinModule)`;
  writeFileSync(file, `export const SOURCE = ${JSON.stringify(source)};\n`);
}

function bundle(entry: string, file: string, format: "cjs" | "esm"): void {
  execSync(`esbuild ${entry} ${FLAGS} --format=${format} --outfile=${file} --metafile=${METAFILE}`);
  inputs.push(...Object.keys(JSON.parse(readFileSync(METAFILE, "utf8")).inputs));
  rmSync(METAFILE);
}
