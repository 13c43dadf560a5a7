import { inRange, RANGES } from "../../core/config/ranges.ts";
import type { Store } from "../../core/contracts/store.ts";
import { ConfigurationError, messageOf } from "../../core/data/errors.ts";
import type { RunStatus } from "../../core/data/result.ts";
import { withWholeResults } from "../../core/journal/projection.ts";
import type { Step } from "../../core/team/definition.ts";
import type { Team } from "../../core/team/team.ts";
import { suggest } from "../../core/util/suggest.ts";
import { yieldToEventLoop } from "../../core/util/time.ts";
import type { Troupe } from "../../library/api/troupe.ts";
import type { StoredRun } from "../../library/driver/create_run.ts";
import { reachOf } from "../../library/driver/preflight.ts";
import { writeArchive } from "../../library/records/archive.ts";
import { runnerOf } from "../../library/setup/assemble.ts";
import { memoryStore } from "../../plugins/stores/memory.ts";
import { type ChildRecord, runInHarness, type TestRun } from "../harness.ts";
import { type Branch, Path } from "./path.ts";
import type { Exploration, ExploreOptions } from "./types.ts";
import { World } from "./world.ts";

/** It needs no key and costs nothing. It is never asked, as the world gives every reply. */
const MODEL = "local/rules";

export async function explorePaths(troupe: Troupe, step: Step, given: ExploreOptions): Promise<Exploration> {
  const runner = runnerOf(troupe);
  const { team } = runner;
  const { message = "", variables, user, labels, maxCalls = 3, maxFaults = 2, maxPaths = 10_000 } = given;
  await checkOptions(team, step, { ...given, maxCalls, maxFaults, maxPaths });
  // A question does nothing but wait, and the world answers waits.
  const allow = [...given.allow ?? [], ...team.tools.isDefault("ask_user") ? ["ask_user"] : []];
  const start = await runner.draft("explored", step, { message, variables, user, labels, model: MODEL });

  const endings: Partial<Record<RunStatus, number>> = {};
  const offered = new Set<string>();
  // Breadth first, so that the simple paths are tried even where not all can be.
  const branches: (Branch | undefined)[] = [undefined];
  let shortest: { trace: string[]; run: TestRun } | undefined;
  let complete = true;
  for (const branch of branches) {
    await yieldToEventLoop();
    const path = new Path(maxFaults, branch);
    const world = new World(path, { ...given, allow, maxCalls });
    const run = await runThroughCrashes(team, start, step, world);
    if (world.lacksAnswerFor) {
      throw new ConfigurationError(
        `None of the answers fits ${world.lacksAnswerFor}. Add one to the option "answers".`,
      );
    }
    endings[run.result.status] = (endings[run.result.status] ?? 0) + 1;
    for (const name of world.offered) offered.add(name);
    const breach = await breachOf(given, world, run);
    if (breach && path.trace.length + 1 < (shortest?.trace.length ?? Infinity)) {
      shortest = { trace: [...path.trace, breach], run };
    }
    complete &&= !world.isEndless;
    for (const next of path.branches()) {
      if (branches.length < maxPaths) branches.push(next);
      else complete = false;
    }
  }

  const [stray] = given.calls?.find(([name]) => !offered.has(name)) ?? [];
  if (stray && complete && maxCalls > 0 && !shortest) {
    throw new ConfigurationError(
      `No model was offered "${stray}", so that call was never tried.${suggest(stray, offered)}`,
    );
  }
  const failure = shortest && {
    trace: shortest.trace.map((line, index) => `${index + 1}. ${line}`).join("\n"),
    export: writeArchive({ run: start.run, entries: withWholeResults(start.run.id, shortest.run.entries) }),
  };
  return { paths: branches.length, complete, endings, ...failure && { failure } };
}

async function checkOptions(team: Team, step: Step, options: ExploreOptions): Promise<void> {
  const refuse = (why: string): never => {
    throw new ConfigurationError(`Cannot explore: ${why}.`);
  };
  if (typeof options.invariant !== "function") refuse("the option invariant must be a function");
  for (const key of ["maxCalls", "maxFaults", "maxPaths"] as const) {
    const range = key === "maxPaths" ? RANGES.count : RANGES.countOrZero;
    if (!inRange(options[key], range)) refuse(`${key} must be a whole number of ${range.min} or more`);
  }
  const lists = Object.entries({ answers: options.answers ?? [""], ...options.tools });
  const [empty] = lists.find(([, list]) => !Array.isArray(list) || !list.length) ?? [];
  if (empty) refuse(`"${empty}" must be a list of one example or more`);
  const { agents } = await reachOf(team, team.resolve(step));
  const remote = agents.find(({ a2a }) => a2a);
  if (remote) refuse(`"${remote.name}" lives elsewhere, and would really be asked`);
  const adapted = agents.find((agent) => team.adapterOf(agent));
  if (adapted) refuse(`"${adapted.name}" is behind an adapter, which asks its model itself`);
}

/** After each crash, another process takes the run over from what the first had stored. */
async function runThroughCrashes(team: Team, start: StoredRun, step: Step, world: World): Promise<TestRun> {
  let last: Pick<TestRun, "children"> & Pick<StoredRun, "entries"> = { entries: start.entries, children: [] };
  // These hold the `once` keys.
  const { cursors } = memoryStore();
  for (;;) {
    const store = Object.assign(memoryStore({ keepRuns: Infinity }), { cursors });
    for (const child of last.children) await restore(store, child);
    const stored = { run: start.run, entries: last.entries };
    const run = await runInHarness(team, stored, { harness: world, step }, mortal(store, world));
    if (!world.crashed) return run;
    world.crashed = false;
    last = run;
  }
}

/** A child that was under way comes back as one whose process has died. */
async function restore(store: Store, { run, entries }: ChildRecord): Promise<void> {
  const lease = { runId: run.id, owner: "crashed" };
  const { id, name, userId, sessionId, createdAt, labels, parent, status, result } = run;
  await store.create({ id, name, userId, sessionId, createdAt, labels, parent }, entries, {
    ...lease,
    ttlMs: 0,
  });
  if (status !== "running" && status !== "pending") {
    await store.append(lease, [], { release: { status, result: result! } });
  }
}

function mortal(store: Store, world: World): Store {
  const append = store.append.bind(store);
  store.append = async (lease, entries, options) => {
    const { type, key } = entries.at(-1) ?? {};
    if (type) world.mayCrash(`${type} ${key}`, `it has recorded ${type}${key && ` at ${key}`}`);
    return await append(lease, entries, options);
  };
  return store;
}

async function breachOf(
  { invariant }: ExploreOptions,
  world: World,
  { result }: TestRun,
): Promise<string | undefined> {
  const done = world.done.map(({ name }) => name);
  const calls = world.done.flatMap(({ kind, name, arguments: args }) =>
    kind === "tool" ? [{ tool: name, args }] : []
  );
  const ending = `The run is ${result.status}, and has done: ${done.join(", ") || "nothing"}.`;
  try {
    return await invariant({ done, calls, result }) === false
      ? `${ending} The invariant is false.`
      : undefined;
  } catch (error) {
    return `${ending} The invariant threw: ${messageOf(error)}`;
  }
}
