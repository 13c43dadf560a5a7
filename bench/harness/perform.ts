// Each kind of job, as a subject's own process does it. A wrong answer is an error, and gives no cost.

import type { AgentSubject, ChainSubject, Converse, RecordSubject, Setting } from "../subjects/contract.ts";
import { answerPieces, promptFor, type Script } from "../task.ts";
import { type Cost, timed, verify } from "./cost.ts";
import { type AgentJob, type ChainJob, type RecordJob, WARM_UP_STEPS } from "./job.ts";

type Place = Pick<Setting, "url" | "dir">;

export async function runAgent(subject: AgentSubject, job: AgentJob, { url, dir }: Place): Promise<Cost> {
  const { api, script, runs, streamed = false } = job;
  const converse = await subject.open({ url, api, maxSteps: script.steps + WARM_UP_STEPS, dir });
  if (!job.cold) {
    await conversation(converse, { steps: WARM_UP_STEPS, words: 2, latencyMs: 0 }, streamed)();
  }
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

export async function runRecord(subject: RecordSubject, { steps }: RecordJob, { dir }: Place): Promise<Cost> {
  await subject.record(WARM_UP_STEPS, `${dir}/warm-up`);
  let recording!: ReturnType<RecordSubject["record"]>;
  const cost = await timed(() => recording = subject.record(steps, dir));
  const { answer, results, bytes } = await recording;
  verify("The answer", answer, "Done");
  verify("The count of tool results", results, steps - 1);
  return { ...cost, bytes: await bytes() };
}

export async function runChain(subject: ChainSubject, { nodes }: ChainJob): Promise<Cost> {
  await subject.runChain(WARM_UP_STEPS, () => {});
  let visited = 0;
  const cost = await timed(() =>
    subject.runChain(nodes, (index) => verify("The next node", index, visited++))
  );
  verify("The count of nodes visited", visited, nodes);
  return cost;
}
