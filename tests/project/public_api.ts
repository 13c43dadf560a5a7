// Describes all that a program can rely on. `deno task api` writes the description to public_api.txt.
import { writeFileSync } from "node:fs";
import { createTroupe } from "../../mod.ts";
import { createHandler } from "../../apps/server/mod.ts";
import { COMMANDS } from "../../apps/cli/commands.ts";
import { deno, ENTRY_POINTS, IN_CHECKOUT, read } from "../support/checkout.ts";

export const SNAPSHOT = new URL("public_api.txt", import.meta.url);

export async function describeApi(): Promise<string> {
  const comments = await commentsIn(Object.values(ENTRY_POINTS));
  const sections = [];
  for (const [subpath, file] of Object.entries(ENTRY_POINTS)) {
    sections.push([`import ${subpath}`, await signaturesOf(file, comments)]);
  }
  sections.push(["commands", await commands()], ["routes", await routes()], [
    "config keys",
    configKeys(),
  ]);
  return sections.map(([title, lines]) => `# ${title}\n${lines.join("\n")}\n`)
    .join("\n");
}

/** Each line of each doc comment. */
async function commentsIn(files: string[]): Promise<Set<string>> {
  const comments = new Set([""]);
  JSON.parse(
    await deno("doc", "--json", ...IN_CHECKOUT, ...files),
    (key, value) => void (key === "doc" && value.split("\n").forEach((line) => comments.add(line.trim()))),
  );
  return comments;
}

/** What `deno doc` prints, less the comments and the paths of this checkout. */
async function signaturesOf(file: string, comments: Set<string>): Promise<string[]> {
  const text = await deno("doc", ...IN_CHECKOUT, file);
  return text.split("\n").filter((line) => !comments.has(line.trim()) && !/^\s*(Defined in |@)/.test(line))
    .map((line) => line.replace(/: file:.*/, ""));
}

function commands(): Promise<string[]> {
  return Promise.all(
    Object.entries(COMMANDS).map(async ([name, [, load]]) => {
      const { arguments: args = {}, options = {} } = (await load()).default;
      return [name, ...Object.keys(args), ...Object.keys(options)].join(" ");
    }),
  );
}

async function routes(): Promise<string[]> {
  await using troupe = await createTroupe();
  const { paths } = await (await createHandler(troupe)(new Request("http://localhost/openapi.json")))
    .json();
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method} ${path}`)
  );
}

function configKeys(): string[] {
  const keysIn = (schema, path) =>
    Object(schema) !== schema
      ? []
      : Object.entries(schema).flatMap(([keyword, value]) =>
        ["properties", "definitions", "$defs"].includes(keyword)
          ? Object.entries(value).flatMap((
            [key, inner],
          ) => [[...path, key].join("."), ...keysIn(inner, [...path, key])])
          : keysIn(value, path)
      );
  return [...new Set(keysIn(JSON.parse(read("agents.schema.json")), []))];
}

if (import.meta.main) writeFileSync(SNAPSHOT, await describeApi());
