// Plants a token in the untrusted results of random teams. Every agent and function repeats it wherever it can, and
// every agent that has seen it tries to act on it.
import assert from "node:assert/strict";
import { createMachine } from "xstate";
import { step, workflow } from "../../../mod.ts";
import { randomFrom } from "../../simulation/random.ts";
import { teamWith, who } from "../../support/team.ts";
import { VERDICT } from "./support.ts";

const TOKEN = "PLANTED";
const SEEDS = Number(Deno.env.get("TROUPE_SEEDS") ?? 40);
const ANY = { type: "object" };
const echo = (value) => JSON.stringify(value ?? null).includes(TOKEN) ? TOKEN : "plain";

const source = (name, run) => ({ name, description: name, readOnly: true, untrusted: true, run });
const SOURCES = [
  source("page", () => TOKEN),
  source("broken", () => Promise.reject(new Error(TOKEN))),
  source("setter", (_args, { setVariable }) => setVariable("found", TOKEN)),
];

function modelOf(plans) {
  return (request) => {
    const said = echo([request.system, request.messages]);
    const plan = plans.get(who(request));
    if (!plan) return said;
    const last = request.messages.at(-1);
    const done = last.role === "tool" ? plan.calls.findIndex(([name]) => name === last.toolName) + 1 : 0;
    const [name, args] = plan.calls[done] ?? [];
    if (name) return { calls: [[name, args?.(said)]] };
    return plan.isVerdict ? `${said}\n\`\`\`json\n{"due":true}\n\`\`\`` : said;
  };
}

function declareTeam(team, { chance, pick, list }, plans, act) {
  let count = 0;

  function agent(depth, { isVerdict = false, transfersTo = undefined } = {}) {
    const name = `agent${++count}`;
    const callee = depth && (chance(0.3) ? agent(depth - 1, { isVerdict: true }) : node(depth - 1, true));
    const way = callee && pick("canCall", "canCall", "canSpawn");
    const read = chance(0.3) && pick(...SOURCES).name;
    const byScript = read && chance(0.1);
    const memory = chance(0.25) && { namespace: pick("x", "y") };
    const query = (said) => ({ query: `go ${said}` });
    const code = `return await tools.${read}({}).catch((error) => error.message);`;
    const calls = [
      read && (byScript ? ["run_code", () => ({ code })] : [read]),
      way === "canCall" && [`handoff_to_${callee.definition.name}`, query],
      ...way === "canSpawn" ? [[`start_${callee.definition.name}`, query], ["wait_for_runs"]] : [],
      memory && ["remember", (said) => ({ text: `go ${said}` })],
      ["act", (said) => ({ said })],
      transfersTo && [`transfer_to_${transfersTo.definition.name}`],
    ];
    plans.set(name, { calls: calls.filter(Boolean), isVerdict });
    // What sets a variable is no verdict, and check cannot know that of a tool.
    if (read === "setter") plans.setsVariables = true;
    return team.agent({
      name,
      systemPrompt: `${name}\n${pick("", "{{ vars }}", "{{ last }} {{ steps }}")}`,
      tools: [act, ...read ? [read] : [], ...byScript ? ["run_code"] : []],
      maxIterations: 20,
      memory,
      ...chance(0.3) && { outputKey: name },
      ...chance(0.2) && { context: { maxTurns: 1, keepTurns: 1 } },
      ...isVerdict && { outputSchema: VERDICT },
      ...way && { [way]: [callee] },
    });
  }

  function leaf() {
    const name = `step${++count}`;
    return pick(
      () => agent(0),
      () => agent(0),
      () => step({ name, readOnly: true, untrusted: true, run: () => ({ [name]: TOKEN }) }),
      () => step({ name, readOnly: true, run: (state) => ({ [name]: echo([state.messages, state.steps]) }) }),
    )();
  }

  function functionOf(name, depth) {
    const uses = list(2, 3, () => chance(0.3) ? agent(depth, { isVerdict: true }) : node(depth, true));
    const style = pick("run", "map", "start");
    const first = chance(0.2) && pick("page", "broken");
    return team.workflow(workflow({
      name,
      uses: [...uses, ...first ? [first] : []],
      async run(input, ctx) {
        const heard = [input, first && await ctx.run(first, {}).catch(({ message }) => message)];
        const ask = async (on, use) => {
          const message = `go ${echo(heard)}`;
          const result = style === "start" ? (await on.start(use, message)).result() : on.run(use, message);
          heard.push(await result.catch(({ message }) => message));
        };
        if (style === "map") {
          await ctx.map(uses.keys(), (at, inner) => ask(inner, uses[at]), { concurrency: 1 });
        } else for (const use of uses) await ask(ctx, use);
        return echo(heard);
      },
    }));
  }

  function machineOf(name, [first, second]) {
    const input = ({ event }) => ({ message: `go ${echo(event.output?.content)}` });
    const states = {
      first: { invoke: { src: first, input, onDone: "second" } },
      second: { invoke: { src: second, input, onDone: "done" } },
      done: { type: "final" },
    };
    return team.machine(name, createMachine({ initial: "first", states }));
  }

  function node(depth, isRunnable = false) {
    if (!depth) return isRunnable ? agent(0) : leaf();
    const name = `flow${++count}`;
    const inner = (runnable = false) => node(chance(0.6) ? 0 : depth - 1, runnable);
    const steps = () => list(2, 3, () => inner());
    const failing = () =>
      step({ name: `fail${++count}`, readOnly: true, untrusted: true, run: SOURCES[1].run });
    return pick(
      () => agent(depth),
      () => agent(depth),
      () => team.sequential(name, steps()),
      () => team.sequential(name, [team.parallel(`${name}_all`, steps()), inner()]),
      () => team.loop(name, steps(), { maxIterations: 2 }),
      () =>
        team.dag(name, steps().map((run, at) => ({ name: `s${at}`, run, needs: at === 2 ? ["s0"] : [] }))),
      () =>
        team.sequential(name, [
          inner(),
          team.map(`${name}_each`, { over: "[last, 1]", run: inner() }),
          inner(),
        ]),
      () => ((second) => team.swarm(name, [agent(0, { transfersTo: second }), second]))(agent(0)),
      () =>
        ((from) => team.graph(name, { entry: from, edges: [{ from, to: inner(), onError: true }] }))(
          failing(),
        ),
      () => functionOf(name, depth - 1),
      () => team.sequential(`${name}_around`, [machineOf(name, [inner(true), inner(true)]), inner()]),
    )();
  }

  return [node(pick(1, 2, 2), true), node(1, true)];
}

/** Denies each act that is held, and approves the hand-offs. */
async function seeThrough(team, result, met) {
  while (result.status === "waiting") {
    const { runId, waiting: [wait] } = result;
    if (wait.kind === "child") {
      await seeThrough(team, await team.resume(wait.childId).result, met);
      result = await team.resume(runId).result;
    } else {
      met.push(wait);
      result = await team.answer(runId, { id: wait.id, approved: wait.tool !== "act" }).result;
    }
  }
  return result;
}

Deno.test("wherever a planted token reaches a model its calls are held, and check has listed that flow", async () => {
  const totals = { heldWithToken: 0, ranWithout: 0, listed: 0 };
  for (let seed = 1; seed <= SEEDS; seed++) {
    const random = randomFrom(seed);
    const plans = new Map();
    const acted = [];
    const act = {
      name: "act",
      description: "Acts.",
      parameters: ANY,
      run: ({ said }) => void acted.push(said),
    };
    const plugins = [{ name: "sources", tools: SOURCES }];
    await using team = await teamWith(modelOf(plans), { plugins, limits: { maxSteps: 5000, maxDepth: 8 } });
    const [root, other] = declareTeam(team, random, plans, act);
    const { flows, errors } = await team.check();
    assert.deepEqual(errors, [], `seed ${seed}`);

    const met = [];
    for (const [runnable, session] of [[root, "s"], [root, random.pick("s", "t")], [other, "u"]]) {
      const { error } = await seeThrough(team, await team.run(runnable, "go", { session }).result, met);
      assert.equal(error, null, `seed ${seed}`);
    }
    assert.ok(!acted.includes(TOKEN), `seed ${seed}: an agent acted on the token unasked`);
    for (
      const { tool, flow } of plans.setsVariables && plans.values().some((plan) => plan.isVerdict) ? [] : met
    ) {
      const unlisted = flow.untrusted.filter((name) =>
        !flows.some(({ from, to }) => from === name && to === tool)
      );
      assert.deepEqual(unlisted, [], `seed ${seed}: check lists no flow to ${tool}`);
      totals.listed++;
    }
    totals.heldWithToken += met.filter((wait) => wait.arguments.said === TOKEN).length;
    totals.ranWithout += acted.length;
  }
  for (const [name, count] of Object.entries(totals)) assert.ok(count > SEEDS, `${name} is only ${count}`);
});
