import {
  type AnyStep,
  createTroupe,
  type JsonObject,
  type State,
  type Step,
  step,
  type Troupe,
  workflow,
} from "../../mod.ts";
import { scripted } from "../../testing/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { median } from "../harness/statistics.ts";
import { cpuMs, type Kind, kinds } from "./stores/places.ts";

/** One way in which a run can be long. `prepare` declares it, and returns the work to measure. */
interface Case {
  readonly label: string;
  /** The smaller size. The larger is ten times that. */
  readonly size: number;
  prepare(troupe: Troupe, size: number): Work | Promise<Work>;
}

type Work = () => Promise<void>;

const LIMITS = { maxSteps: 100_000 };

const CASES: readonly Case[] = [
  { label: "approvals in one run", size: 50, prepare: approvalsInOneRun },
  { label: "approvals in a map, 8 open at once", size: 30, prepare: approvalsInAMap },
  {
    label: "approvals in a map, all open at once",
    size: 30,
    prepare: (troupe, size) => approvalsInAMap(troupe, size, size),
  },
  { label: "approvals in turn inside one script", size: 30, prepare: approvalsInAScript },
  { label: "steps undone", size: 250, prepare: undos },
  { label: "elements of a map, after an idempotent tool's error", size: 500, prepare: mapAfterAnError },
  { label: "appends to a list variable", size: 100, prepare: appends },
  { label: "variables", size: 300, prepare: variables },
  { label: "loop passes", size: 300, prepare: passes },
  { label: "calls of a function, to run", size: 1000, prepare: functionRun },
  { label: "calls of a function, to resume", size: 1000, prepare: functionResume },
];

/** How CPU time and stored bytes grow with ten times the work. Sessions have a file of their own. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    for (const each of CASES) figures.push(...await growthOf(kind, each, effort));
  }
  return [...figures, ...await secrets(effort)];
}

async function growthOf(kind: Kind, each: Case, effort: Effort): Promise<Figure[]> {
  const few = scaled(each.size, effort);
  // Code that the JIT has not compiled yet would make the smaller size look dear, and so flatter the ratio.
  await costOf(kind, each, 10 * few);
  const [cpu, bytes]: number[][] = [[], []];
  for (let round = 0; round < effort.rounds; round++) {
    const [small, large] = [await costOf(kind, each, few), await costOf(kind, each, 10 * few)];
    cpu.push(large.cpu / small.cpu);
    bytes.push(large.bytes / small.bytes);
  }
  const name = `${kind.label}: ${counted(few)} to ${counted(10 * few)} ${each.label}`;
  return [
    atMost(12, { name: `${name}, CPU`, value: median(cpu), unit: "×" }),
    atMost(12, { name: `${name}, bytes`, value: median(bytes), unit: "×" }),
  ];
}

async function costOf(kind: Kind, { prepare }: Case, size: number): Promise<{ cpu: number; bytes: number }> {
  const place = await kind.create();
  await (await createTroupe({ store: place.location })).close();
  const empty = await place.bytes();
  const troupe = await createTroupe({ store: place.location, limits: LIMITS });
  const cpu = await cpuMs(await prepare(troupe, size));
  await troupe.close();
  return { cpu, bytes: await place.bytes() - empty };
}

function approvalsInOneRun(troupe: Troupe, size: number): Work {
  const paid = declareClerk(troupe, size);
  return async () => {
    await approveEach(troupe, "clerk");
    verify("The count of payments", paid.count, size);
  };
}

function approvalsInAMap(troupe: Troupe, size: number, concurrency = 8): Work {
  const paid = declareClerk(troupe, 1);
  const items = Array.from({ length: size }, (_, index) => index);
  troupe.map("each", { over: () => items, run: "clerk", concurrency });
  return async () => {
    await approveEach(troupe, "each");
    verify("The count of payments", paid.count, size);
  };
}

function approvalsInAScript(troupe: Troupe, size: number): Work {
  let paid = 0;
  const code = `for (let order = 0; order < ${size}; order++) await tools.pay({ order });`;
  const pay = { name: "pay", description: "Pays.", approval: true, run: () => ++paid };
  troupe.agent({ name: "clerk", model: callingOnce(troupe, "run_code", { code }), tools: ["run_code", pay] });
  return async () => {
    await approveEach(troupe, "clerk");
    verify("The count of payments", paid, size);
  };
}

function undos(troupe: Troupe, size: number): Work {
  declareMap(troupe, size);
  return async () => {
    const { runId } = await troupe.run("each").result;
    verify("The count of undos", (await troupe.undo(runId).result).undone?.length, size);
  };
}

function mapAfterAnError(troupe: Troupe, size: number): Work {
  const look = {
    name: "look",
    description: "Looks.",
    idempotent: true,
    run: () => Promise.reject(new Error("404")),
  };
  troupe.agent({ name: "clerk", model: callingOnce(troupe, "look", {}), tools: [look] });
  troupe.sequential("all", ["clerk", declareMap(troupe, size)]);
  return async () => verify("The run's status", (await troupe.run("all", "Go.").result).status, "completed");
}

function declareMap(troupe: Troupe, size: number): Step {
  const items = Array.from({ length: size }, (_, index) => index);
  return troupe.map("each", {
    over: () => items,
    run: step({ name: "book", run() {}, undo() {} }),
    maxItems: size,
  });
}

/** A model that makes one call, and then answers. */
function callingOnce(troupe: Troupe, tool: string, args: JsonObject): string {
  const script = scripted([{ calls: [[tool, args]] }, "Done."]);
  troupe.providers.register(script.providers![0]);
  return script.model;
}

/** An agent that makes so many calls, one after another, each of which needs approval. */
function declareClerk(troupe: Troupe, calls: number): { count: number } {
  const paid = { count: 0 };
  const script = scripted(({ messages }) =>
    messages.length > 2 * calls ? "Paid." : { calls: [["pay", { order: messages.length }]] }
  );
  troupe.providers.register(script.providers![0]);
  troupe.agent({
    name: "clerk",
    model: script.model,
    maxIterations: calls + 1,
    tools: [{ name: "pay", description: "Pays.", approval: true, run: () => ++paid.count }],
  });
  return paid;
}

async function approveEach(troupe: Troupe, name: string): Promise<void> {
  let result = await troupe.run(name, "Pay.").result;
  while (result.status === "waiting") {
    result = await troupe.answer(result.runId, { id: result.waiting[0].id, approved: true }).result;
  }
  verify("The run's status", result.status, "completed");
}

/** A step that changes nothing outside, and says so. */
function pure(run: (state: State) => object): AnyStep {
  return step({ name: "pure", readOnly: true, run });
}

function appends(troupe: Troupe, size: number): Work {
  troupe.loop("appends", [pure(({ variables: { list } }) => {
    const before = list as string[];
    return { list: [...before, `The line number ${before.length} of the list.`] };
  })], { maxIterations: size });
  return async () => {
    const { variables } = await troupe.run("appends", "", { variables: { list: [] } }).result;
    verify("The length of the list", (variables.list as string[]).length, size);
  };
}

function variables(troupe: Troupe, size: number): Work {
  troupe.loop("variables", [pure(({ stepCount }) => ({ [`v${stepCount}`]: stepCount }))], {
    maxIterations: size,
  });
  return async () => {
    const { variables } = await troupe.run("variables").result;
    verify("The count of variables", Object.keys(variables).length, size);
  };
}

function passes(troupe: Troupe, size: number): Work {
  troupe.loop("passes", [pure(({ stepCount }) => ({ count: stepCount + 1 }))], {
    until: `vars.count >= ${size}`,
    maxIterations: size,
  });
  return async () => verify("The count of passes", (await troupe.run("passes").result).variables.count, size);
}

/** A function that calls a tool, a declared step and an inline step in turn, and then waits. */
function functionRun(troupe: Troupe, size: number): Work {
  const tool = {
    name: "tool",
    description: "Counts.",
    parameters: { type: "object" },
    idempotent: true,
    run: () => 1,
  };
  const declared = step({ name: "declared", idempotent: true, run() {} });
  troupe.workflow(workflow({
    name: "calls",
    uses: [tool, declared],
    async run(_input, ctx): Promise<number> {
      let count = 0;
      for (; count < size; count++) {
        if (count % 3) await ctx.run(count % 3 === 1 ? tool : declared, { count });
        else await ctx.step("inline", () => count, { idempotent: true });
      }
      await ctx.waitFor("go");
      return count;
    },
  }));
  return async () =>
    verify("The run's status", (await troupe.run("calls", "", { runId: "calls" }).result).status, "waiting");
}

async function functionResume(troupe: Troupe, size: number): Promise<Work> {
  await functionRun(troupe, size)();
  // With limits of its own, it replays the whole record, and does not take the machines that were kept.
  const signal = (): Promise<unknown> => troupe.signal("calls", "go", null, { limits: LIMITS }).output();
  return async () => verify("The count of calls", await signal(), size);
}

/** Each secret is used as soon as it is registered, as a server does with its callers' tokens. None is stored. */
async function secrets(effort: Effort): Promise<Figure[]> {
  async function register(count: number): Promise<number> {
    let secret!: (value: string) => void;
    await using troupe = await createTroupe({
      plugins: [(host) => (secret = host.secret, { name: "keys" })],
    });
    const keys = Array.from({ length: count }, () => `sk-${crypto.randomUUID()}`);
    return await cpuMs(() => {
      for (const key of keys) {
        secret(key);
        verify("Whether a key is shown", troupe.redact(`Bearer ${key}`).includes(key), false);
      }
      return Promise.resolve();
    });
  }

  const few = scaled(1_000, effort);
  await register(10 * few);
  const [small, large]: number[][] = [[], []];
  for (let round = 0; round < effort.rounds; round++) {
    small.push(await register(few));
    large.push(await register(10 * few));
  }
  const name = `${counted(few)} to ${counted(10 * few)} registered secrets, CPU`;
  return [
    { name: `Registering ${counted(10 * few)} secrets`, value: median(large), unit: "CPU ms" },
    atMost(12, { name, value: median(large) / median(small), unit: "×" }),
  ];
}
