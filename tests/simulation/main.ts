// deno task simulate [--from 1] [--count 10000]
// deno task simulate --seed 42      prints that one history
// After a SIGTERM it reports what it has.
import { type History, report, simulate, warmUp } from "./simulate.ts";
import process from "node:process";
import { parseArgs } from "node:util";
import { planOf } from "./plan.ts";

const { values: numbers } = parseArgs({
  options: {
    seed: { type: "string" },
    from: { type: "string", default: "1" },
    count: { type: "string", default: "10000" },
  },
});
if (!Object.values(numbers).every((text) => /^[1-9]\d{0,8}$/.test(text))) {
  console.error("--seed, --from and --count take whole numbers from 1 to 999999999.");
  process.exit(2);
}
const [from, count] = numbers.seed
  ? [Number(numbers.seed), 1]
  : [Number(numbers.from), Number(numbers.count)];

const figures = new Map<string, number>();
const failures = new Map<string, { seed: number; length: number; why: string }[]>();
const add = (name: string, amount = 1) => figures.set(name, (figures.get(name) ?? 0) + amount);

function tally({ plan, ledger: { lines }, faults, broken }: History) {
  add("histories");
  for (const [kind, amount] of Object.entries(faults)) add(`faults, ${kind}`, amount);
  for (const line of lines) {
    if (line.is === "ended") add(`runs, ${line.result.status}`);
    if (line.is === "call" && line.acted) add(`effects, ${plan.actions.get(line.job.split("@")[0])!.safety}`);
    if (line.is === "undo" && line.acted) add("effects, undo");
    if (["answer taken", "cancelled", "forking"].includes(line.is)) add(line.is);
  }
  for (const [check, why] of broken) {
    if (!numbers.seed) console.error(`Seed ${plan.seed} breaks: ${check}`);
    if (!failures.has(check)) failures.set(check, []);
    failures.get(check)!.push({ seed: plan.seed, length: lines.length, why });
  }
}

let isStopped = false;
process.once("SIGTERM", () => isStopped = true);
if (!numbers.seed) Error.stackTraceLimit = 0;
await warmUp();
// In a long run, earlier histories have loaded whatever else this one needs.
if (numbers.seed) await simulate(planOf(from), true);
for (let seed = from; seed < from + count && !isStopped; seed++) {
  const history = await simulate(planOf(seed));
  tally(history);
  if (numbers.seed) console.log(report(history));
  if ((seed - from + 1) % 5000 === 0) console.error(`${seed - from + 1} of ${count} histories`);
}

if (!numbers.seed) {
  for (const [name, amount] of [...figures].sort()) console.log(`${name}: ${amount}`);
  for (const [check, found] of failures) {
    const [shortest, ...others] = found.sort((a, b) => a.length - b.length);
    console.log(`\nBROKEN in ${found.length} histories: ${check}. ${shortest.why}`);
    console.log(`  The shortest: deno task simulate --seed ${shortest.seed}`);
    if (others.length) console.log(`  Others: ${others.slice(0, 8).map(({ seed }) => seed).join(", ")}`);
  }
  if (!failures.size) console.log("No promise was broken.");
}
process.exit(failures.size ? 1 : 0);
