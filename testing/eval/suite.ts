import { readFile, stat } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { Reader } from "../../core/config/reader.ts";
import { Report } from "../../core/config/report.ts";
import { fileSource, objectSource } from "../../core/config/source.ts";
import type { Scorer } from "../../core/contracts/plugin.ts";
import { ConfigurationError, messageOf, type Problem } from "../../core/data/errors.ts";
import type { Budget } from "../../core/engine/budget.ts";
import { SESSION_KEY } from "../../core/journal/keys.ts";
import { contentOf } from "../../core/rows/files.ts";
import { loadCel } from "../../core/team/expression.ts";
import { digest } from "../../core/util/digest.ts";
import { decodeText } from "../../core/util/text.ts";
import { inputOf, type StoredRun } from "../../library/driver/create_run.ts";
import type { Runner } from "../../library/driver/runner.ts";
import { checkArchiveSize, readArchive } from "../../library/records/archive.ts";
import { EvalChecks, refuseAdapters } from "./checks.ts";
import { Judge } from "./judge.ts";
import { NO_ENV, readCases, type WrittenCase } from "./rows.ts";
import { type CaseEntry, evalFile, type Expectation, type FileEntry } from "./schema.ts";

/** A case that is ready to run. */
export interface Case extends Pick<CaseEntry, "tools" | "deny" | "signals" | "answers"> {
  readonly id: string;
  readonly digest: string;
  /** A run that has only begun. */
  readonly start: StoredRun;
  readonly recording?: StoredRun;
  readonly allow: readonly string[];
  readonly expect: readonly Expectation[];
}

export interface Suite {
  readonly cases: readonly Case[];
  readonly judge?: Judge;
  readonly scorers: Readonly<Record<string, Scorer>>;
}

const INPUT_KEYS = ["message", "variables", "files", "user", "labels"] as const;

/** Reads an eval, and throws one error with all of its mistakes. */
export async function loadSuite(
  runner: Runner,
  given: string | Readonly<Record<string, unknown>>,
  budget?: Budget,
): Promise<Suite> {
  const { team } = runner;
  const source = typeof given === "string" ? await fileSource(resolve(given)) : objectSource(given);
  const problems: Problem[] = [];
  const report = new Report({ ...source, data: source.data ?? {} }, { problems, warnings: [] });
  const file = new Reader(report, NO_ENV).read(evalFile) ?? {};
  const dir = typeof given === "string" ? dirname(resolve(given)) : resolve();
  const written = await readCases(report, dir, (message) => team.warn(message));
  if (!written.length && !problems.length) report.problem(["cases"], "An eval needs at least one case.");

  await loadCel();
  const scorers = Object.assign({}, ...team.plugins.map((plugin) => plugin.scorers));
  const checks = new EvalChecks(team, report.written(["judge"]) !== undefined, scorers);
  checks.check(file, report, []);
  const judge = file.judge === undefined ? undefined : new Judge(runner, file.judge, budget);
  await judge?.check().catch((error) => report.problem(["judge"], messageOf(error)));

  const cases = new Map<string, Case | undefined>();
  for (const [index, each] of written.entries()) {
    const { entry, report: where, path } = each;
    const id = entry.id ?? String(index + 1);
    checks.check(entry, where, path);
    if (cases.has(id)) where.problem([...path, "id"], `Two cases have the id "${id}". Change one.`);
    if (
      !entry.expect?.length && !file.expect?.length && !report.blames(["expect"]) &&
      !where.blames([...path, "expect"])
    ) {
      where.problem(path, 'This case checks nothing. Give it, or the file, a list under "expect".');
    }
    const isBlamed = where.blames([...path, "run"]) || (entry.run === undefined && report.blames(["run"]));
    const fail = (error: unknown): undefined => void (isBlamed || where.problem(path, messageOf(error)));
    cases.set(id, await prepare(runner, id, each, file, budget).catch(fail));
  }
  if (!problems.length) return { cases: [...cases.values()] as Case[], judge, scorers };
  problems.sort((a, b) => (a.file ?? "").localeCompare(b.file ?? "") || (a.line ?? 0) - (b.line ?? 0));
  throw new ConfigurationError(problems);
}

async function prepare(
  runner: Runner,
  id: string,
  { entry, dir }: WrittenCase,
  file: FileEntry,
  budget?: Budget,
): Promise<Case> {
  const { message = "", files = [], variables = {}, user, labels, deny, signals, answers } = entry;
  const recording = entry.recording === undefined
    ? undefined
    : await readRecording(resolve(dir, entry.recording));
  const name = entry.run ?? file.run ?? recording?.run.name;
  if (name === undefined) throw new Error('Name the agent or workflow under "run".');
  refuseAdapters(runner.team, name, file.allow);
  const own = INPUT_KEYS.find((key) => key in entry);
  if (recording && own) {
    throw new Error(`The recording gives the run's input. Remove "${own}", or the recording.`);
  }
  if (!recording && !own) {
    throw new Error('Give the case a "message", "variables", "files" or a "recording".');
  }

  const start = recording
    ? await startOf(runner, name, recording, budget)
    : await runner.draft("eval", name, {
      message: await contentOf({ message, files, variables }, dir),
      ...{ variables, user, labels, budget },
    });
  const [tools, expect] = [{ ...file.tools, ...entry.tools }, [...file.expect ?? [], ...entry.expect ?? []]];
  const what = JSON.stringify([
    name,
    inputOf(start).message,
    inputOf(start).variables,
    tools,
    deny,
    signals,
    answers,
    expect,
  ]);
  return {
    id,
    digest: digest(what),
    start,
    recording,
    allow: file.allow ?? [],
    ...{ tools, deny, signals, answers, expect },
  };
}

async function readRecording(path: string): Promise<StoredRun> {
  const { size } = await stat(path).catch((cause) => {
    throw new Error(
      `Cannot read the recording ${path}: ${
        cause.code === "ENOENT" ? "there is no such file." : cause.message
      }`,
    );
  });
  checkArchiveSize(size);
  return readArchive(await decodeText(await readFile(path)));
}

/** The recording's input, time and session. The model that it was started with gives way to the team's. */
async function startOf(
  runner: Runner,
  name: string,
  recording: StoredRun,
  budget?: Budget,
): Promise<StoredRun> {
  const { run, entries: [first], entries } = recording;
  if (entries.some(({ type }) => type === "message.received")) {
    throw new Error(
      "The recorded run was steered by a message, which a case cannot send at the same point. Record it without one.",
    );
  }
  const { model: _model, ...input } = inputOf(recording);
  await runner.draft("eval", name, { message: "", variables: input.variables, limits: input.limits, budget });
  const session = entries.filter(({ key, type }) => key === SESSION_KEY && type === "effect.completed");
  const data = { ...first.data, name, detail: input, ...!session.length && { sessionId: null } };
  return {
    run: { ...run, name, sessionId: null, labels: input.labels },
    entries: [{ ...first, data }, ...session.slice(-1).map((entry) => ({ ...entry, seq: 2 }))],
  };
}
