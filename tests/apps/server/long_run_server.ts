// Serves the finished run "long", which has `count` tool results of `size` characters and an answer of `answerSize`.
// It prints its address, and then the bytes that it holds for each line on standard input.

import process from "node:process";
import { createInterface } from "node:readline";
import { serve } from "../../../apps/server/mod.ts";
import { teamWith } from "../../support/team.ts";

declare function gc(): void;

const [store, ...numbers] = process.argv.slice(2);
const [count, size, answerSize] = numbers.map(Number);
const calls = Array.from({ length: count }, (_, page) => ["read", { page }]);
const troupe = await teamWith(
  ({ messages }) => messages.length === 1 && count ? { calls } as never : "a".repeat(answerSize),
  { store },
);
const read = {
  name: "read",
  description: "Reads",
  readOnly: true,
  run: ({ page }) => `${page} `.repeat(size).slice(0, size),
};
await troupe.run(troupe.member("reader", { tools: [read] }), "go", { runId: "long" }).text();

console.log((await serve(() => Promise.resolve(troupe), { port: 0 })).url);
for await (const _ of createInterface({ input: process.stdin })) {
  gc();
  const { heapUsed, external, rss } = process.memoryUsage();
  console.log(JSON.stringify({ heapUsed, external, rss }));
}
process.exit();
