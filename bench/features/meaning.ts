import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Embed, ToolContext } from "../../core/contracts/tool.ts";
import { knowledge } from "../../plugins/knowledge/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { timed, verify } from "../harness/cost.ts";
import { type Effort, scaled } from "../harness/effort.ts";
import { scratch } from "../harness/sample.ts";
import { median } from "../harness/statistics.ts";

const DIMENSIONS = 384;
const PASSAGES_A_FILE = 100;
const WORDS_A_PASSAGE = 60;
const VOCABULARY = 30_000;
const SEARCHES_A_ROUND = 10;

let seed = 1;

function random(): number {
  return (seed = seed * 48_271 % 2_147_483_647) / 2_147_483_647;
}

/** By Zipf's law, as in real text. */
function words(count: number): string {
  return Array.from({ length: count }, () => `w${Math.floor(VOCABULARY ** random())}`).join(" ");
}

/**
 * A whole `search_knowledge` (the check for changes, words, vectors and their fusion) against a scan of one typed
 * array. The vectors are random and made here, so no time goes to a host.
 */
export async function measure(effort: Effort): Promise<Figure[]> {
  const files = scaled(500, effort);
  const count = files * PASSAGES_A_FILE;
  using dir = scratch();
  writeCorpus(dir.path, files);
  const matrix = Float32Array.from({ length: count * DIMENSIONS }, () => random() - 0.5);
  const rowOf = (n: number): Float32Array => matrix.subarray(n * DIMENSIONS, (n + 1) * DIMENSIONS);
  let embedded = 0;
  /** A passage's heading and a query both start with the number of their row. */
  const embed: Embed = (texts, purpose) => {
    if (purpose === "document") embedded += texts.length;
    return Promise.resolve(texts.map((text) => rowOf(parseInt(text))));
  };

  const first = open(dir.path, embed);
  const building = await timed(async () => {
    while (embedded < count) await first.search("0");
  });
  const [searches, scans]: number[][] = [[], []];
  // The two take turns, so that a busy machine slows both alike.
  for (let n = 0; n < SEARCHES_A_ROUND * effort.rounds; n++) {
    const row = Math.floor(random() * count);
    const query = `${row}th ${words(6)}`;
    const search = async (): Promise<void> =>
      verify("Whether the row was found", (await first.search(query)).includes(`(${row})`), true);
    const scan = (): Promise<void> =>
      Promise.resolve(verify("The best row", topTen(matrix, rowOf(row))[0], row));
    searches.push((await timed(search)).cpuMs!);
    scans.push((await timed(scan)).cpuMs!);
  }
  await first.close();
  const second = open(dir.path, embed);
  const reopening = await timed(() => second.search("0"));
  await second.close();

  const size = `${counted(count)} passages of ${DIMENSIONS} numbers`;
  const [search, scan] = [searches, scans].map(median);
  return [
    { name: `Indexing ${size}, without the host's time`, value: building.cpuMs!, unit: "CPU ms" },
    { name: "A search of them, by meaning and by words", value: search, unit: "CPU ms" },
    { name: "A bare scan of a typed array", value: scan, unit: "CPU ms" },
    atMost(2, { name: "The search against the scan", value: search / scan, unit: "×" }),
    { name: "The first search after opening the index again", value: reopening.cpuMs!, unit: "CPU ms" },
    atMost(0, { name: "Passages that were embedded twice", value: embedded - count, unit: "passages" }),
  ];
}

function topTen(matrix: Float32Array, query: Float32Array): number[] {
  const best: { row: number; score: number }[] = [];
  for (let start = 0; start < matrix.length; start += DIMENSIONS) {
    let score = 0;
    for (let index = 0; index < DIMENSIONS; index++) score += matrix[start + index] * query[index];
    if (best.length === 10 && score <= best[9].score) continue;
    best.push({ row: start / DIMENSIONS, score });
    best.sort((a, b) => b.score - a.score).splice(10);
  }
  return best.map(({ row }) => row);
}

function writeCorpus(dir: string, files: number): void {
  mkdirSync(join(dir, "knowledge"));
  for (let file = 0; file < files; file++) {
    const passage = (_: unknown, n: number): string =>
      `# ${file * PASSAGES_A_FILE + n}\n\n${words(WORDS_A_PASSAGE)}\n`;
    writeFileSync(
      join(dir, "knowledge", `${file}.md`),
      Array.from({ length: PASSAGES_A_FILE }, passage).join("\n"),
    );
  }
}

function open(dir: string, embed: Embed): { search(query: string): Promise<string>; close(): Promise<void> } {
  const store = { location: join(dir, "runs.db") };
  const plugin = knowledge(
    { dir, store, embeddingModel: "bench/m", toolSettings: {}, warn: console.warn } as PluginHost,
  );
  const agent = { type: "agent", name: "reader" };
  const context = { agent, embed, signal: new AbortController().signal } as ToolContext;
  return {
    search: async (query) => await plugin.tools![0].run({ query, max_results: 10 }, context) as string,
    close: async () => await plugin.dispose!(),
  };
}
