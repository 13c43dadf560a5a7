import { mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { ToolContext } from "../../core/contracts/tool.ts";
import { knowledge } from "../../plugins/knowledge/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { type Effort, scaled } from "../harness/effort.ts";

interface Searcher {
  search(query: string): Promise<unknown>;
  close(): Promise<void>;
}

const VOCABULARY = 30_000;
const WORDS_A_DOCUMENT = 150;
const SEARCHES = 300;

let seed = 1;

/** By Zipf's law, as in real text: the first few are in every document. */
function word(): string {
  seed = seed * 48_271 % 2_147_483_647;
  return `w${Math.floor(VOCABULARY ** (seed / 2_147_483_647))}`;
}

function words(count: number): string {
  return Array.from({ length: count }, word).join(" ");
}

const QUERIES: Record<string, () => string> = {
  "six-word question": () => words(6),
  "two keywords": () => words(2),
  "only words that every document has": () => "w1 w2 w3",
};

/** Times `search_knowledge` over 1,000 and 10,000 generated documents, with its check for changed files. */
export async function measure(effort: Effort): Promise<Figure[]> {
  const sizes = [1_000, 10_000].map((size) => scaled(size, effort));
  const labels = sizes.map(counted);
  const dirs = sizes.map(corpus);
  const searchers = dirs.map(open);
  try {
    await searchers[0].search("w1");
    const indexMs = await time(() => searchers[1].search("w1"));
    const figures: Figure[] = [{
      name: `Knowledge: index ${labels[1]} documents`,
      value: indexMs,
      unit: "ms",
    }];
    for (const [kind, query] of Object.entries(QUERIES)) {
      figures.push(...await compare(kind, query, searchers, labels));
    }
    await Promise.all(searchers.map((searcher) => searcher.close()));
    return [...figures, ...restart(dirs[1], labels[1])];
  } finally {
    for (const dir of dirs) rmSync(dir, { recursive: true });
  }
}

/** The two sizes take turns, so that a busy machine slows both alike. */
async function compare(
  kind: string,
  query: () => string,
  searchers: Searcher[],
  [few, many]: string[],
): Promise<Figure[]> {
  const times: number[][] = [[], []];
  for (const text of Array.from({ length: SEARCHES }, query)) {
    for (const size of [0, 1]) times[size].push(await time(() => searchers[size].search(text)));
  }
  const [small, large] = times.map((all) => all.reduce((sum, ms) => sum + ms) / SEARCHES);
  const name = `Knowledge search, ${kind}`;
  return [
    { name: `${name}: ${few} documents`, value: small, unit: "ms" },
    { name: `${name}: ${many} documents`, value: large, unit: "ms" },
    atMost(3, { name: `${name}: ${many} against ${few}`, value: large / small, unit: "×" }),
  ];
}

function restart(dir: string, documents: string): Figure[] {
  const folder = join(dir, "runs.db-knowledge");
  const index = join(folder, readdirSync(folder).sort()[0]);
  const before = statSync(index).mtimeMs;
  const flags = process.versions.deno ? ["run", "-A"] : [];
  const ms = Number(
    execFileSync(process.execPath, [...flags, fileURLToPath(import.meta.url), dir]).toString(),
  );
  const writes = Number(statSync(index).mtimeMs !== before);
  return [
    {
      name: `Knowledge: a new process's first search of ${documents} unchanged documents`,
      value: ms,
      unit: "ms",
    },
    atMost(0, { name: "Knowledge: indexes written to by that process", value: writes, unit: "files" }),
  ];
}

function corpus(documents: number): string {
  const dir = mkdtempSync(join(tmpdir(), "troupe-knowledge-"));
  for (let n = 0; n < documents; n++) {
    const folder = join(dir, "knowledge", String(Math.floor(n / 100)));
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${n}.md`), `# ${words(3)}\n\n${words(WORDS_A_DOCUMENT)}\n`);
  }
  return dir;
}

function open(dir: string): Searcher {
  const host = { dir, toolSettings: {}, store: { location: join(dir, "runs.db") }, warn: console.warn };
  const plugin = knowledge(host as PluginHost);
  const context = {
    agent: { type: "agent", name: "reader" },
    signal: new AbortController().signal,
  } as ToolContext;
  return {
    search: async (query) => await plugin.tools![0].run({ query }, context),
    close: async () => await plugin.dispose!(),
  };
}

async function time(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}

// The new process of `restart`.
if (import.meta.main) {
  const searcher = open(process.argv[2]);
  console.log(String(await time(() => searcher.search("w1"))));
  await searcher.close();
}
