import process from "node:process";
import type { Sample } from "./job.ts";

export type Cost = Partial<Sample>;

/** What this process spends on some work. */
export async function timed(work: () => Promise<unknown>): Promise<Cost> {
  const [cpuBefore, startedAt] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const peakMiB = process.resourceUsage().maxRSS / 1024;
  return { cpuMs: (user + system) / 1000, wallMs: performance.now() - startedAt, peakMiB };
}

export function verify(what: string, actual: unknown, expected: unknown): void {
  if (actual === expected) return;
  throw new Error(`${what} is "${String(actual).slice(0, 80)}", not "${String(expected).slice(0, 80)}".`);
}

/** Hands the parent a result, and exits outright, as some subjects leave timers or sockets open. */
export function report(result: unknown): void {
  process.stdout.write(`${JSON.stringify(result)}\n`, () => process.exit());
}
