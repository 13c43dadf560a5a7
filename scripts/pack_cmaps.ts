// Writes plugins/knowledge/cmaps.json from the `cmaps` folder of pdfjs-dist, a package 25 times its size.
// Usage: deno run -RW scripts/pack_cmaps.ts PATH/pdfjs-dist/cmaps
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { deflateRawSync } from "node:zlib";

const folder = process.argv[2];
const read = (name: string): Uint8Array => readFileSync(join(folder, name));
const names = readdirSync(folder).filter((name) => name.endsWith(".bcmap")).sort();
const packed = {
  license: read("LICENSE").toString(),
  files: Object.fromEntries(names.map((name) => [name, deflateRawSync(read(name)).toString("base64")])),
};
writeFileSync(
  new URL("../plugins/knowledge/cmaps.json", import.meta.url),
  JSON.stringify(packed, null, 1) + "\n",
);
