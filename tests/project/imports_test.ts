import assert from "node:assert/strict";
import { posix } from "node:path";
import { ENTRY_POINTS, filesMatching, read } from "../support/checkout.ts";

const SOURCES = filesMatching(
  /^(mod\.ts|(core|actors|providers|plugins|library|apps|testing)\/.*\.tsx?)$/,
);
const PUBLIC = Object.values(ENTRY_POINTS).map(posix.normalize);
const ENGINE = ["core", "actors", "providers", "plugins", "library"];

/** The folders that each may import from, besides its own. */
const MAY_IMPORT = {
  "core": [],
  "actors": ["core"],
  "providers": ["core"],
  "plugins": ["core"],
  "library": ENGINE,
  "mod.ts": ENGINE,
  "testing": ENGINE,
  "apps": [],
};

/** Where each vendor's package, and its types, may be named. */
const HOMES = {
  "openai": /^providers\/openai\//,
  "@anthropic-ai/": /^providers\/anthropic\//,
  "@google/genai": /^providers\/google\//,
  "@modelcontextprotocol/": /^(plugins|apps)\/mcp\//,
  "@a2a-js/": /^(actors\/remote|apps\/server\/a2a)\//,
  "pg": /^plugins\/(stores\/postgres|queue)\//,
  "yaml": /^core\/config\/yaml\.ts$/,
  "hono": /^apps\/server\//,
};

const codeOf = (file) => read(file).replace(/^\s*(\/\/|\/\*\*|\*).*$/gm, "");
const folderOf = (file) => file.split("/")[0];

function importsOf(file) {
  const statements = codeOf(file).matchAll(
    /(?:^(?:import|export|\})[^"\n]* from |^import |\bimport\(\s*)"([^"]+)"/gm,
  );
  return Array.from(
    statements,
    ([, specifier]) => specifier.startsWith(".") ? posix.join(file, "..", specifier) : specifier,
  );
}

const EDGES = SOURCES.flatMap((from) =>
  importsOf(from).map((to) => ({ from, to, own: SOURCES.includes(to) }))
);

Deno.test("imports point one way, and the apps use only public entry points", () => {
  const crossings = EDGES.filter(({ from, to, own }) => own && folderOf(from) !== folderOf(to));
  const isAllowed = ({ from, to }) =>
    MAY_IMPORT[folderOf(from)].includes(folderOf(to)) ||
    ["apps", "testing"].includes(folderOf(from)) && PUBLIC.includes(to);
  assert.ok(
    crossings.length > 300,
    `only ${crossings.length} imports were found`,
  );
  assert.deepEqual(crossings.filter((edge) => !isAllowed(edge)), []);
});

Deno.test("no vendor's package leaves its folder", () => {
  for (const [name, home] of Object.entries(HOMES)) {
    const users = EDGES.filter(({ to, own }) => !own && to.startsWith(name))
      .map(({ from }) => from);
    assert.ok(users.length > 0, `nothing imports ${name}`);
    assert.deepEqual(users.filter((file) => !home.test(file)), []);
  }
});

Deno.test("the source uses nothing that only Deno has", () => {
  assert.deepEqual(SOURCES.filter((file) => /\bDeno\./.test(codeOf(file))), []);
});

Deno.test("every source file and every dependency is used", () => {
  const imported = new Set(EDGES.map(({ to }) => to));
  assert.deepEqual(
    SOURCES.filter((file) => !imported.has(file) && !PUBLIC.includes(file)),
    ["apps/studio/web/main.tsx", "core/config/schema/editor.ts"],
  );
  const isUsed = (name) =>
    [...imported].some((specifier) => specifier === name || specifier.startsWith(`${name}/`));
  assert.deepEqual(
    Object.keys(JSON.parse(read("package.json")).dependencies).filter((name) => !isUsed(name)),
    [],
  );
});

Deno.test("in the library, a request goes one way: from the setup, through a command, to the driver", () => {
  const ROOMS = ["client", "setup", "batch", "embedding", "queue", "records", "commands", "driver", "api"];
  const roomOf = (file) => ROOMS.indexOf(file.split("/")[1]);
  const inside = EDGES.filter(({ from, to }) => folderOf(from) === "library" && folderOf(to) === "library");
  assert.deepEqual(inside.filter(({ from, to }) => roomOf(from) < 0 || roomOf(from) > roomOf(to)), []);
});

Deno.test("only exports, snapshots and stores use the upgrade of older formats", () => {
  const users = EDGES.filter(({ from, to }) =>
    to.startsWith("core/upgrade/") && !from.startsWith("core/upgrade/")
  );
  const isExpected = (file) =>
    /^(library\/(records\/archive|embedding\/mod)\.ts|plugins\/stores\/)/.test(file);
  assert.deepEqual(users.filter(({ from }) => !isExpected(from)), []);
});
