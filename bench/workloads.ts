import { DURABLE_WORKLOADS } from "./durable_workloads.ts";
import type { AgentJob } from "./harness/job.ts";
import type { Goal, Metric, Workload } from "./harness/workload.ts";
import type { Api } from "./subjects/contract.ts";

const PEERS = ["pi", "vercel_ai", "openai_agents", "langgraph", "mastra"];
const TEN_STEPS = { steps: 10, words: 20, latencyMs: 0 };

/** The most that Troupe may cost, as a multiple of a hand-written loop on the same SDK. */
const OVER_A_LOOP = 1.3;

/** Runs of ten streamed steps, one after another. */
export function stepJob(runs: number, api: Api = "chat"): AgentJob {
  return { kind: "agent", api, script: TEN_STEPS, runs, streamed: true };
}

function cpuAStep(...goals: Goal[]): Metric {
  return { unit: "CPU ms a step", of: ({ cpuMs }, runs) => cpuMs / (runs * TEN_STEPS.steps), goals };
}

function besideLoop(api: Api, label: string, loop: string): Workload {
  return {
    name: api,
    size: 200,
    title: (runs) => `${label}: ${runs} runs of 10 streamed steps`,
    job: (runs) => stepJob(runs, api),
    metrics: [
      cpuAStep({
        name: `sdk_${api}`,
        subject: "troupe",
        ratio: 1 / OVER_A_LOOP,
        extra: true,
      }),
    ],
    peers: [loop],
    references: [],
  };
}

export const WORKLOADS: readonly Workload[] = [
  {
    name: "A",
    size: 200,
    title: (runs) => `A. ${runs} runs of 10 streamed steps`,
    job: (runs) => stepJob(runs),
    metrics: [cpuAStep(
      { name: "step", subject: "troupe", ratio: 1.4 },
      { name: "step_durable", subject: "troupe_sqlite", ratio: 1.1 },
      { name: "step_unsafe", subject: "troupe_unsafe", ratio: 1 },
    )],
    peers: PEERS,
    references: ["fetch"],
    slow: ["openai_agents", "langgraph", "mastra"],
  },
  {
    name: "B",
    size: 1_000,
    title: (steps) => `B. One conversation of ${steps} steps`,
    job: (steps) => ({ kind: "agent", api: "chat", script: { ...TEN_STEPS, steps }, runs: 1 }),
    metrics: [{
      unit: "CPU ms a step",
      of: ({ cpuMs }, steps) => cpuMs / steps,
      goals: [{ name: "long_run", subject: "troupe", ratio: 2.3 }],
    }],
    peers: PEERS,
    references: ["fetch"],
    slow: ["openai_agents", "langgraph", "mastra"],
  },
  {
    name: "C",
    size: 20_000,
    title: (words) => `C. One reply of ${words} deltas`,
    job: (words) => ({ ...stepJob(1), script: { steps: 1, words, latencyMs: 0 } }),
    metrics: [{
      unit: "CPU µs a delta",
      of: ({ cpuMs }, deltas) => 1000 * cpuMs / deltas,
      goals: [{ name: "delta", subject: "troupe", ratio: 3 }],
    }],
    peers: PEERS,
    references: ["fetch"],
  },
  {
    name: "D",
    size: 2_000,
    title: (runs) => `D. ${runs} runs at once, each of 4 replies that take 500 ms`,
    job: (runs) => ({
      ...stepJob(runs),
      script: { ...TEN_STEPS, steps: 4, latencyMs: 500 },
      concurrent: true,
    }),
    metrics: [{
      unit: "wall s",
      of: ({ wallMs }) => wallMs / 1000,
      goals: [{ name: "concurrent_wall", subject: "troupe", ratio: 1.4 }],
    }, {
      unit: "peak MiB",
      of: ({ peakMiB }) => peakMiB,
      goals: [{ name: "concurrent_rss", subject: "troupe", ratio: 1.2 }],
    }],
    peers: PEERS,
    references: ["fetch"],
    slow: ["vercel_ai", "langgraph", "mastra"],
  },
  {
    name: "E",
    title: () => "E. From the start of a process to its first answer",
    job: () => ({ kind: "agent", api: "chat", script: { ...TEN_STEPS, steps: 1 }, runs: 1, cold: true }),
    metrics: [{
      unit: "ms",
      of: ({ totalMs }) => totalMs,
      goals: [
        { name: "cold_start", subject: "troupe", ratio: 0.9 },
        {
          name: "cold_start_cli",
          subject: "troupe_cli",
          ratio: 0.5,
          extra: true,
        },
      ],
    }],
    peers: PEERS,
    references: ["fetch"],
    slow: ["langgraph", "mastra"],
    repeats: 3,
  },
  {
    name: "F",
    size: 1_000,
    title: (steps) => `F. ${steps} recorded steps, without HTTP`,
    job: (steps) => ({ kind: "record", steps }),
    metrics: [{
      unit: "CPU ms a step",
      of: ({ cpuMs }, steps) => cpuMs / steps,
      goals: [{ name: "record_cpu", subject: "troupe_sqlite", ratio: 3 }],
    }, {
      unit: "MB recorded",
      of: ({ bytes }) => bytes / 1e6,
      goals: [{ name: "record_bytes", subject: "troupe_sqlite", ratio: 10 }],
    }],
    peers: ["langgraph"],
    references: ["langgraph_tuned"],
  },
  {
    name: "G",
    size: 1_000,
    title: (nodes) => `G. A chain of ${nodes} empty nodes, built and run`,
    job: (nodes) => ({ kind: "chain", nodes }),
    metrics: [{
      unit: "CPU µs a node",
      of: ({ cpuMs }, nodes) => 1000 * cpuMs / nodes,
      goals: [{ name: "graph", subject: "troupe", ratio: 1.7 }],
    }],
    peers: ["mastra", "langgraph"],
    references: ["troupe_dag", "xstate"],
  },
  ...DURABLE_WORKLOADS,
  besideLoop("chat", "OpenAI Chat Completions", "openai_sdk"),
  besideLoop("responses", "OpenAI Responses", "responses_sdk"),
  besideLoop("anthropic", "Anthropic Messages", "anthropic_sdk"),
  besideLoop("gemini", "Gemini", "gemini_sdk"),
];
