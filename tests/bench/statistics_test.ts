import assert from "node:assert/strict";
import { compare } from "../../bench/harness/compare.ts";
import type { Sample } from "../../bench/harness/job.ts";
import { runRounds } from "../../bench/harness/rounds.ts";
import { median, summarise } from "../../bench/harness/statistics.ts";
import { readOptions } from "../../bench/options.ts";
import { plan } from "../../bench/plan.ts";
import { workloadsJson, workloadTables } from "../../bench/report/workloads.ts";

const ON_POSTGRES = "pg_step pg_bytes pg_step_alone pg_queue pg_signal pg_signal_long pg_resume";

const costing = (cost: number): Sample => ({
  cpuMs: cost,
  wallMs: cost,
  peakMiB: cost,
  totalMs: cost,
  bytes: cost,
  senderCpuMs: cost,
});

/** Runs the plan with made-up costs. A subject whose costs run out fails. */
async function contest(args: string, costs: Record<string, number[]> | number, budgetMs?: number) {
  const options = readOptions(args.split(" "));
  const contests = plan(options);
  const order: string[] = [];
  const rounds = await runRounds(contests, {
    rounds: options.rounds,
    budgetMs,
    progress() {},
    sample(subject) {
      order.push(subject);
      const cost = typeof costs === "number" ? costs : costs[subject].shift();
      return cost ? Promise.resolve(costing(cost)) : Promise.reject(new Error("Wrong answer."));
    },
  });
  return { contests, order, rounds };
}

Deno.test("a median orders numbers as numbers, and an outlier moves only the spread", () => {
  assert.equal(median([10, 9, 100, 2]), 9.5);
  assert.deepEqual(summarise([900, 10, 9]), { median: 10, least: 9, most: 900 });
});

Deno.test("subjects take turns, and the ratio is the cheapest peer's median over Troupe's", async () => {
  const { contests, order } = await contest(
    "G --rounds 3 --subjects troupe,mastra,langgraph,xstate",
    {
      troupe: [10, 500, 20],
      mastra: [5, 90, 80],
      langgraph: [70, 60, 50],
      xstate: [1, 1, 1],
    },
  );
  assert.deepEqual(order.slice(0, 5), ["troupe", "mastra", "langgraph", "xstate", "mastra"]);
  assert.deepEqual(JSON.parse(workloadsJson(contests)), [
    {
      workload: "graph",
      troupe: 20,
      peer: 60,
      peer_name: "LangGraph",
      ratio: 3,
    },
  ]);
  assert.match(workloadTables(contests), /\| met +\|[^]*\| Troupe +\| 20 \(10–500\)/);
});

Deno.test("a subject that fails once runs no more and sets no ratio, and a loss is shown", async () => {
  const { contests, order } = await contest(
    "G --rounds 3 --subjects troupe,mastra,langgraph",
    {
      troupe: [40, 40, 40],
      mastra: [1],
      langgraph: [20, 20, 20],
    },
  );
  assert.equal(order.filter((subject) => subject === "mastra").length, 2);
  assert.deepEqual(
    compare(contests[0]).map(({ peerName, ratio }) => [peerName, ratio]),
    [["langgraph", 0.5]],
  );
  assert.match(workloadTables(contests), /\*\*missed\*\*[^]*\| Mastra +\| failed/);
});

Deno.test("the first cold start is not counted", async () => {
  const { contests } = await contest("E --rounds 1 --subjects troupe", { troupe: [999, 1, 2, 3] });
  assert.deepEqual(contests[0].entrants[0].samples.map(({ totalMs }) => totalMs), [1, 2, 3]);
});

Deno.test("with no time left, one round still gives every comparison", async () => {
  const { contests, rounds } = await contest("--quick --json", 1, -1);
  assert.equal(rounds, 1);
  assert.equal(
    JSON.parse(workloadsJson(contests)).map((
      { workload }: { workload: string },
    ) => workload).join(" "),
    "step step_durable step_unsafe long_run delta concurrent_wall concurrent_rss cold_start record_cpu record_bytes graph " +
      ON_POSTGRES,
  );
});

Deno.test("one name runs the comparisons on PostgreSQL, and no others", async () => {
  const rows = JSON.parse(workloadsJson((await contest("pg --rounds 1", 1)).contests));
  assert.equal(rows.map(({ workload }) => workload).join(" "), ON_POSTGRES);
});

Deno.test("a wrong option or name is refused with its cause", () => {
  const refusals = {
    "Z": /no workload "Z"/,
    "G --subjects pi": /no subject "pi". Choose from: troupe, mastra/,
    "--rounds 0": /--rounds takes/,
    "--scale half": /--scale takes/,
  };
  for (const [args, cause] of Object.entries(refusals)) {
    assert.throws(() => plan(readOptions(args.split(" "))), cause);
  }
});
