import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { CHECKOUT, deno, filesMatching } from "../support/checkout.ts";
import { tempFolder } from "../support/team.ts";

const SOURCES = filesMatching(/^(mod\.ts|(core|actors|providers|plugins|library|apps|testing)\/.*\.tsx?)$/);

/** What each file imports, as Deno resolves it: values, types and dynamic imports alike. */
async function importsAmong(dir, files) {
  await using folder = await tempFolder();
  const imports = files.map((file) => `import ${JSON.stringify(pathToFileURL(join(dir, file)))};`);
  await writeFile(folder.file("all.ts"), imports.join("\n"));
  const { modules } = JSON.parse(await deno("info", "--json", folder.file("all.ts")));
  const nameOf = (url) =>
    url?.startsWith("file:") ? relative(dir, fileURLToPath(url)).replaceAll("\\", "/") : undefined;
  const graph = new Map(modules.map(({ specifier, dependencies = [] }) => [
    nameOf(specifier),
    dependencies.flatMap(({ code, type }) => [nameOf(code?.specifier), nameOf(type?.specifier)]),
  ]));
  return new Map(files.map((file) => [file, graph.get(file).filter((to) => files.includes(to))]));
}

function circlesIn(graph) {
  const [circles, cleared] = [new Set(), new Set()];
  function visit(file, trail) {
    if (trail.includes(file)) return circles.add([...trail.slice(trail.indexOf(file)), file].join(" > "));
    if (cleared.has(file)) return;
    for (const next of graph.get(file)) visit(next, [...trail, file]);
    cleared.add(file);
  }
  for (const file of graph.keys()) visit(file, []);
  return [...circles];
}

Deno.test("no source files import each other in a circle", async () => {
  const graph = await importsAmong(CHECKOUT, SOURCES);
  assert.ok([...graph.values()].flat().length > SOURCES.length);
  assert.deepEqual(circlesIn(graph), []);
});

Deno.test("a circle is found through an import of types, a re-export and a dynamic import", async () => {
  await using folder = await tempFolder();
  const files = {
    "a.ts": `import type { B } from "./b.ts";`,
    "b.ts": `export * from "./c.ts";`,
    "c.ts": `export const load = () => import("./a.ts");`,
  };
  for (const [name, code] of Object.entries(files)) await writeFile(folder.file(name), code);
  const graph = await importsAmong(await Deno.realPath(folder.path), Object.keys(files));
  assert.deepEqual(circlesIn(graph), ["a.ts > b.ts > c.ts > a.ts"]);
});
