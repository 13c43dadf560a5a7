// The parts of a durable job, each as a process of its own does it. Wrong work is an error, and gives no cost.

import { setTimeout as sleep } from "node:timers/promises";
import type { DurableSubject, Engine } from "../../subjects/contract.ts";
import { type Cost, timed, verify } from "../cost.ts";
import { type DurableJob, WARM_UP_STEPS } from "../job.ts";
import { median } from "../statistics.ts";
import { metered } from "./meter.ts";

type Part = (subject: DurableSubject, job: DurableJob, url: string) => Promise<Cost>;

const [SHORT, LONG] = ["short", "long"];
/** Enough for an engine to finish what it does as a run begins to wait. */
const REST_MS = 50;

/** The steps that this process has taken. */
class Steps {
  count = 0;
  #awaited: { count: number; resolve(at: number): void } | undefined;

  readonly take = (): number => {
    if (++this.count === this.#awaited?.count) this.#awaited.resolve(performance.now());
    return 1;
  };

  /** Resolves to the time at which so many more have begun. */
  next(more: number): Promise<number> {
    return new Promise((resolve) => this.#awaited = { count: this.count + more, resolve });
  }
}

export const direct: Part = async (subject, { runs, steps, concurrency }, url) => {
  const taken = new Steps();
  const engine = await subject.open(url, taken.take);
  const run = async (steps: number): Promise<void> =>
    verify("The sum", await engine.run(crypto.randomUUID(), { steps }), steps);
  await run(WARM_UP_STEPS);
  const cost = await metered(url, () => repeat(runs, concurrency, () => run(steps)));
  verify("The count of steps", taken.count, WARM_UP_STEPS + runs * steps);
  return cost;
};

export const queued: Part = async (subject, { runs, steps, concurrency }, url) => {
  const taken = new Steps();
  const engine = await subject.open(url, taken.take);
  const submit = await engine.queue(concurrency);
  async function work(runs: number): Promise<void> {
    const last = taken.next(runs * steps);
    await repeat(runs, concurrency, () => submit(crypto.randomUUID(), { steps }));
    await last;
    await untilIdle(engine);
  }
  await work(1);
  const cost = await metered(url, () => work(runs));
  verify("The count of steps", taken.count, (1 + runs) * steps);
  return cost;
};

export const signalled: Part = async (subject, { runs, steps }, url) => {
  const taken = new Steps();
  const engine = await subject.open(url, taken.take);
  const signal = await subject.openSender(url);
  const delays: number[] = [];
  await repeat(1 + runs, 1, async () => {
    const id = crypto.randomUUID();
    await engine.park(id, { steps, waits: true });
    await sleep(REST_MS);
    const sentAt = performance.now();
    const [begunAt] = await Promise.all([taken.next(1), signal(id)]);
    delays.push(begunAt - sentAt);
    await untilIdle(engine);
  });
  verify("The count of steps", taken.count, (1 + runs) * (steps + 1));
  return { wallMs: median(delays.slice(1)) };
};

/** Leaves a long run waiting, and a short one for the next parts to warm up on. */
export const park: Part = async (subject, { steps }, url) => {
  const taken = new Steps();
  const engine = await subject.open(url, taken.take);
  await engine.park(SHORT, { steps: WARM_UP_STEPS, waits: true });
  await engine.park(LONG, { steps, waits: true });
  await sleep(REST_MS);
  verify("The count of steps", taken.count, WARM_UP_STEPS + steps);
  return {};
};

export const send: Part = async (subject, _job, url) => {
  const signal = await subject.openSender(url);
  await signal(SHORT);
  await sleep(REST_MS);
  return { senderCpuMs: (await timed(() => signal(LONG))).cpuMs };
};

export const resume: Part = async (subject, { steps }, url) => {
  const taken = new Steps();
  const engine = await subject.open(url, taken.take);
  await engine.resume(SHORT);
  const cost = await metered(url, async () => verify("The sum", await engine.resume(LONG), steps + 1));
  verify("The count of new steps", taken.count, 2);
  return cost;
};

async function repeat(times: number, concurrency: number, work: () => Promise<unknown>): Promise<void> {
  let begun = 0;
  await Promise.all(Array.from({ length: concurrency }, async () => {
    while (begun++ < times) await work();
  }));
}

async function untilIdle(engine: Engine): Promise<void> {
  while (await engine.isBusy()) await sleep(10);
}
