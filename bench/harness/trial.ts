// One subject doing one job, in a process of its own. It prints the cost, or fails on any wrong answer.

import process from "node:process";
import type { AgentSubject, ChainSubject, Converse, RecordSubject } from "../subjects/contract.ts";
import { answerPieces, promptFor, type Script } from "../task.ts";
import { type AgentJob, type ChainJob, type Job, type RecordJob, type Sample, WARM_UP_STEPS } from "./job.ts";

type Cost = Partial<Sample>;

const [name, json, url, dir] = process.argv.slice(2);

async function runAgent(subject: AgentSubject, job: AgentJob): Promise<Cost> {
  const { api, script, runs, streamed = false } = job;
  const converse = await subject.open({ url, api, maxSteps: script.steps + WARM_UP_STEPS, dir });
  if (!job.cold) await conversation(converse, { steps: WARM_UP_STEPS, words: 2, latencyMs: 0 }, streamed)();
  const run = conversation(converse, script, streamed);
  return await timed(async () => {
    if (job.concurrent) await Promise.all(Array.from({ length: runs }, run));
    else for (let done = 0; done < runs; done++) await run();
  });
}

function conversation(converse: Converse, script: Script, streamed: boolean): () => Promise<void> {
  const prompt = promptFor(script);
  const expected = answerPieces(script.words).join("");
  return async () => {
    let heard = "";
    const answer = await converse(prompt, streamed ? (piece) => void (heard += piece) : undefined);
    verify("The answer", answer, expected);
    if (streamed) verify("The streamed text", heard, expected);
  };
}

async function runRecord(subject: RecordSubject, { steps }: RecordJob): Promise<Cost> {
  await subject.record(WARM_UP_STEPS, `${dir}/warm-up`);
  let recording!: ReturnType<RecordSubject["record"]>;
  const cost = await timed(() => recording = subject.record(steps, dir));
  const { answer, results, bytes } = await recording;
  verify("The answer", answer, "Done");
  verify("The count of tool results", results, steps - 1);
  return { ...cost, bytes: await bytes() };
}

async function runChain(subject: ChainSubject, { nodes }: ChainJob): Promise<Cost> {
  await subject.runChain(WARM_UP_STEPS, () => {});
  let visited = 0;
  const cost = await timed(() => subject.runChain(nodes, (index) => verify("The next node", index, visited++)));
  verify("The count of nodes visited", visited, nodes);
  return cost;
}

async function timed(work: () => Promise<unknown>): Promise<Cost> {
  const [cpuBefore, startedAt] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const peakMiB = process.resourceUsage().maxRSS / 1024;
  return { cpuMs: (user + system) / 1000, wallMs: performance.now() - startedAt, peakMiB };
}

function verify(what: string, actual: unknown, expected: unknown): void {
  if (actual === expected) return;
  throw new Error(`${what} is "${String(actual).slice(0, 80)}", not "${String(expected).slice(0, 80)}".`);
}

async function run(job: Job): Promise<Cost> {
  const subject = await import(new URL(`../subjects/${job.kind}/${name}.ts`, import.meta.url).href);
  if (job.kind === "agent") return await runAgent(subject, job);
  return job.kind === "record" ? await runRecord(subject, job) : await runChain(subject, job);
}

console.log(JSON.stringify(await run(JSON.parse(json))));
// Some subjects leave timers or sockets open.
process.exit();
