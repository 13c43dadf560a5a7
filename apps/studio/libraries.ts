// The browser's libraries are served from wherever the runtime has installed them. Publishing to JSR rewrites
// the specifier in `import.meta.resolve` only where it is a literal.
import { readFile } from "node:fs/promises";

const ENTRY_POINTS = new Map([
  ["preact", import.meta.resolve("preact")],
  ["preact/hooks", import.meta.resolve("preact/hooks")],
  ["@dagrejs/dagre", import.meta.resolve("@dagrejs/dagre")],
  ["eventsource-parser", import.meta.resolve("eventsource-parser")],
  ["marked", import.meta.resolve("marked")],
]);

const LIBRARY_PATH = /^\/studio\/lib\/(.+)\/([a-z][a-z.-]*\.m?js)$/;

export function importMap(): string {
  const imports = Array.from(
    ENTRY_POINTS,
    ([name, url]) => [name, `./studio/lib/${name}/${url.split("/").pop()}`],
  );
  return JSON.stringify({ imports: Object.fromEntries(imports) });
}

/** A library's entry point, or a module beside it. */
export async function libraryFile(path: string): Promise<string | undefined> {
  const [, name, file] = LIBRARY_PATH.exec(path) ?? [];
  const entryPoint = name === "rapidoc" ? await findRapiDoc() : ENTRY_POINTS.get(name);
  if (!entryPoint) return undefined;
  try {
    return await readFile(new URL(file, entryPoint), "utf8");
  } catch (error) {
    if (!["ENOENT", "ENAMETOOLONG"].includes(Object(error).code)) throw error;
  }
}

/** Deno installs only the packages that are imported, and RapiDoc's code cannot load outside a browser. */
async function findRapiDoc(): Promise<string> {
  await import("rapidoc/integration.json", { with: { type: "json" } });
  return import.meta.resolve("rapidoc");
}
