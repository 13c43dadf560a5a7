import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startMock } from "./mock.ts";
import { benchPath } from "./process.ts";
import { sample } from "./sample.ts";
import type { Contest } from "./workload.ts";

/** Runs a subject once under V8's profiler, and gives its hottest functions and where the whole profile is. */
export async function profile({ workload, size }: Contest, subject: string): Promise<string> {
  const dir = benchPath(".troupe/profiles");
  const name = `${workload.name}-${subject}`;
  mkdirSync(dir, { recursive: true });
  const job = workload.job(size);
  using mock = await startMock();
  if (job.kind === "durable") {
    await sample(mock, subject, job, ["--cpu-prof", `--cpu-prof-dir=${join(dir, name)}`]);
    return `Node has left a profile of each thread in ${join(dir, name)}, which Chrome's DevTools open.`;
  }
  const flags = [
    "--cpu-prof",
    "--cpu-prof-md",
    `--cpu-prof-dir=${dir}`,
    `--cpu-prof-name=${name}.cpuprofile`,
  ];
  await sample(mock, subject, job, flags);

  const path = join(dir, name);
  const [hottest] = readFileSync(`${path}.md`, "utf8").split("## Call Tree");
  return `${hottest}The call tree is in ${path}.md\nChrome's DevTools open ${path}.cpuprofile`;
}
