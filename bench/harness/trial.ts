// One subject doing one job, in a process of its own.

import process from "node:process";
import { report } from "./cost.ts";
import type { DurableJob, Job } from "./job.ts";
import { runAgent, runChain, runRecord } from "./perform.ts";

const [name, json, url, dir] = process.argv.slice(2);
const job: Exclude<Job, DurableJob> = JSON.parse(json);
const subject = await import(
  new URL(`../subjects/${job.kind}/${name}.ts`, import.meta.url).href
);

if (job.kind === "agent") report(await runAgent(subject, job, { url, dir }));
else if (job.kind === "record") {
  report(await runRecord(subject, job, { url, dir }));
} else report(await runChain(subject, job));
