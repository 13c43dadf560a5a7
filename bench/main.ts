// `deno task bench`. Results go to standard output, and progress to standard error.

import process from "node:process";
import type { Figure } from "./figure.ts";
import { featureNames, measureFeature } from "./harness/features.ts";
import { startMock } from "./harness/mock.ts";
import { profile } from "./harness/profile.ts";
import { runRounds } from "./harness/rounds.ts";
import { sample } from "./harness/sample.ts";
import { type Options, readOptions, requireKnown, USAGE } from "./options.ts";
import { plan } from "./plan.ts";
import { featureTable } from "./report/features.ts";
import { setting, versions } from "./report/setting.ts";
import { paragraphs } from "./report/table.ts";
import { workloadsJson, workloadTables } from "./report/workloads.ts";

const QUICK_BUDGET_MS = 270_000;

const args = process.argv.slice(2);

async function runWorkloads(options: Options): Promise<string> {
  const contests = plan(options);
  using mock = await startMock();
  const rounds = await runRounds(contests, {
    rounds: options.rounds,
    budgetMs: options.quick ? QUICK_BUDGET_MS : undefined,
    sample: (subject, job) => sample(mock, subject, job),
    progress: console.error,
  });
  if (rounds < options.rounds) {
    console.error(`There was time for ${rounds} of ${options.rounds} rounds.`);
  }
  if (contests.some(({ entrants }) => entrants.some(({ failure }) => failure))) process.exitCode = 1;

  if (options.json) return workloadsJson(contests);
  const legend = `Rounds: ${rounds}. Figures are medians, with the least and the most in brackets.`;
  return paragraphs(
    options.markdown ? paragraphs(setting(args), versions()) : "",
    legend,
    workloadTables(contests),
  );
}

async function runFeatures(options: Options): Promise<string> {
  requireKnown("feature", options.names, featureNames());
  const measured = new Map<string, Figure[]>();
  for (const name of options.names.length ? options.names : featureNames()) {
    console.error(`Measuring ${name}`);
    try {
      measured.set(name, await measureFeature(name, options));
    } catch (error) {
      console.error(`${name} failed. ${(error as Error).message}`);
      process.exitCode = 1;
    }
  }
  if (options.json) return JSON.stringify([...measured.values()].flat(), null, 2);
  const tables = Array.from(measured, ([name, figures]) => featureTable(name, figures));
  return paragraphs(options.markdown ? setting(args) : "", ...tables);
}

function runProfile(options: Options, subject: string): Promise<string> {
  const contests = plan({ ...options, subjects: [subject] });
  if (contests.length !== 1) {
    throw new Error("Name one workload to profile, as in: A --profile troupe");
  }
  return profile(contests[0], subject);
}

async function run(options: Options): Promise<string> {
  if (options.help) return USAGE;
  if (options.features) return await runFeatures(options);
  return await (options.profile ? runProfile(options, options.profile) : runWorkloads(options));
}

try {
  console.log(await run(readOptions(args)));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 2;
}
