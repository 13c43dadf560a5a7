// Writes the manual's lists of config keys, commands and routes from the source: deno task reference
import { readFileSync, writeFileSync } from "node:fs";
import { BUILTIN_PATTERNS } from "../actors/patterns/mod.ts";
import { COMMANDS } from "../apps/cli/commands.ts";
import { COMMON_FLAGS } from "../apps/cli/flags.ts";
import type { Access } from "../apps/server/route.ts";
import { ROUTES } from "../apps/server/routes/mod.ts";
import { editorSchema } from "../core/config/schema/editor.ts";

interface Schema {
  readonly description?: string;
  readonly const?: string;
  readonly enum?: readonly string[];
  readonly properties?: Keys;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly additionalProperties?: Schema;
  readonly anyOf?: readonly Schema[];
  readonly oneOf?: readonly Schema[];
}
type Keys = Readonly<Record<string, Schema>>;

const START = "<!-- `deno task reference` writes the rest of this page. -->";

const WHO: Readonly<Record<Access, string>> = {
  "public": "public",
  "user": "user",
  "operator": "operator",
  "agent:operator": "operator",
  "workflow:operator": "operator",
  "run:reader": "reader",
  "run:owner": "owner",
  "run:operator": "operator",
  "session:owner": "owner",
  "session:operator": "operator",
};

const code = (text: string): string => `\`${text}\``;
const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** Puts names and templates in code spans, where Markdown would otherwise take them for markup. */
const markdown = (text = ""): string => text.replace(/\{\{.*?\}\}|(?:\w+\.)*\w*_[\w<>]+/g, code);

/** The maps that a value may be or may hold. */
function mapsOf(schema?: Schema): Schema[] {
  if (!schema) return [];
  if (schema.properties) return [schema];
  return (schema.anyOf ?? schema.oneOf ?? [schema.items, schema.additionalProperties]).flatMap(mapsOf);
}

function configKeys(): string[] {
  // A map that several keys take, such as a model's, is listed under the first.
  const listed = new Set<string>();

  function bullet(name: string, key: Schema, map?: Schema): string[] {
    const label = key.const ? code(`${name}: ${key.const}`) : code(name);
    const notes = [...(map?.required?.includes(name) ? ["required"] : []), ...(key.enum ?? []).map(code)];
    return [
      `- ${label}${notes.length ? ` (${notes.join(", ")})` : ""}: ${markdown(key.description)}`,
      ...indented(keysOf(key)),
    ];
  }

  function keysOf(schema: Schema): string[] {
    const maps = mapsOf(schema);
    const shape = JSON.stringify(maps.map(({ properties }) => properties));
    if (maps.length === 0 || listed.has(shape)) return [];
    listed.add(shape);
    const isCommon = ([name, key]: [string, Schema]): boolean =>
      maps.every(({ properties }) => JSON.stringify(properties![name]) === JSON.stringify(key));
    const common = Object.entries(maps[0].properties!).filter(isCommon);
    // Where a value has several forms, as a workflow has, each form stands under its first key.
    const forms = maps.flatMap((map) => {
      const [first, ...rest] = Object.entries(map.properties!).filter((entry) => !isCommon(entry));
      return first ? [...bullet(...first), ...indented(rest.flatMap((entry) => bullet(...entry, map)))] : [];
    });
    return [...common.flatMap((entry) => bullet(...entry, maps[0])), ...forms];
  }

  const keys = Object.entries((editorSchema(BUILTIN_PATTERNS) as Schema).properties!);
  return [
    ...keys.filter(([, key]) => mapsOf(key).length > 0).flatMap(([name, key]) => [
      `## ${code(name)}`,
      markdown(key.description),
      keysOf(key).join("\n"),
    ]),
    "## Other keys",
    keys.filter(([, key]) => mapsOf(key).length === 0).flatMap((entry) => bullet(...entry)).join("\n"),
  ];
}

async function commands(): Promise<string[]> {
  const common = Object.entries(COMMON_FLAGS).map(([name, flag]) =>
    `- ${code(name)}: ${typeof flag === "string" ? flag : flag.help}.`
  );
  const lines = Object.entries(COMMANDS).map(async ([name, [summary, load]]) => {
    const { arguments: args = {}, options = {} } = (await load()).default;
    const flags = Object.keys(options).map((flag) => code(flag.split(" ")[0]));
    return `- **${code([name, ...Object.keys(args)].join(" "))}**: ${summary}. ${flags.join(" ")}`.trimEnd();
  });
  return [
    "## Flags of every command",
    common.join("\n"),
    "## Commands",
    (await Promise.all(lines)).join("\n"),
  ];
}

function routes(): string[] {
  return Object.entries(ROUTES).flatMap(([heading, routes]) => [
    `## ${heading}`,
    routes.map(({ method, path, summary, access }) =>
      `- ${code(`${method.toUpperCase()} ${path}`)} (${WHO[access]}): ${markdown(summary)}.`
    ).join("\n"),
  ]);
}

/** Each page as it should be. What stands before the generated part is kept. */
export async function referencePages(): Promise<{ file: URL; text: string }[]> {
  const pages = { config: configKeys(), cli: await commands(), routes: routes() };
  return Object.entries(pages).map(([name, blocks]) => {
    const file = new URL(`../docs/${name}.md`, import.meta.url);
    const [written] = readFileSync(file, "utf8").split(START);
    return { file, text: `${[written.trimEnd(), START, ...blocks].join("\n\n")}\n` };
  });
}

if (import.meta.main) {
  for (const { file, text } of await referencePages()) writeFileSync(file, text);
}
