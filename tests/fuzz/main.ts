// deno task fuzz [--seconds 60] [--seed 1] [NAME…]
// Names choose the targets that start with one of them.
import process from "node:process";
import { parseArgs } from "node:util";
import { cpuMs, Fuzzer } from "./fuzz.ts";
import { TARGETS } from "./targets.ts";

const SLOW_MS = 1500;
const INPUTS_PER_TURN = 50;

const { values: numbers, positionals: names } = parseArgs({
  allowPositionals: true,
  options: { seconds: { type: "string", default: "60" }, seed: { type: "string", default: "1" } },
});
const targets = TARGETS.filter(({ name }) => !names.length || names.some((each) => name.startsWith(each)));
if (!targets.length || !Object.values(numbers).every((text) => /^[1-9]\d{0,8}$/.test(text))) {
  console.error("--seconds and --seed take whole numbers from 1 to 999999999.");
  console.error(`The targets are ${TARGETS.map(({ name }) => name).join(", ")}.`);
  process.exit(2);
}

/** Writes a long repeat as `⟨piece × count⟩`. */
const show = (text: string) =>
  JSON.stringify(
    text.replace(/(.{1,5}?)\1{999,}/gs, (all, piece) => `⟨${piece} × ${all.length / piece.length}⟩`),
  );

const watchdog = new Worker(new URL("watchdog.ts", import.meta.url), { type: "module" });
const table = {};
let faults = 0;
for (const target of targets) {
  const onInput = (text: string) =>
    text.length > 1000 && watchdog.postMessage(`${target.name}: ${show(text)}`);
  const fuzzer = new Fuzzer(target, { slowMs: SLOW_MS, onInput });
  const [started, end] = [cpuMs(), Date.now() + Number(numbers.seconds) * 1000 / targets.length];
  for (let turn = 0; Date.now() < end; turn++) {
    watchdog.postMessage(`${target.name}, in turn ${turn}`);
    await fuzzer.run(Number(numbers.seed) * 1_000_003 + turn, INPUTS_PER_TURN);
  }
  for (const { text, error } of fuzzer.faults.values()) {
    console.log(`${target.name}: ${show(text)}\n${error.stack.replace(/(?<=^.{300}).+/gm, "…")}\n`);
  }
  const { inputs, refused, faults: { size } } = fuzzer;
  table[target.name] = {
    inputs,
    refused,
    "CPU seconds": Math.round((cpuMs() - started) / 100) / 10,
    faults: size,
  };
  faults += size;
}
console.table(table);
process.exit(faults ? 1 : 0);
