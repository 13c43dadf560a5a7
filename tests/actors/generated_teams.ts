import * as fc from "fast-check";
import { assign, createMachine } from "xstate";
import { effect, END } from "../../mod.ts";
import { afterTool, pause, probe, teamWith, who } from "../support/team.ts";

const small = (max: number) => fc.integer({ min: 1, max });
const habits = fc.constantFrom(
  "answers",
  "reads",
  "pays",
  "asks",
  "both",
  "never stops",
  "plans",
  "structured",
);

const leaves = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      kind: fc.constant("agent"),
      habit: habits,
      rounds: small(3),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({
      kind: fc.constantFrom("function", "machine", "swarm"),
      rounds: small(3),
    }),
  },
);

function nested(depth: number) {
  const inner = depth > 1 ? fc.oneof(leaves, nested(depth - 1)) : leaves;
  const children = fc.array(inner, { minLength: 1, maxLength: 3 });
  return fc.oneof(
    fc.record({
      kind: fc.constantFrom("sequential", "parallel", "dag", "graph"),
      children,
    }),
    fc.record({
      kind: fc.constantFrom("loop", "map", "caller"),
      child: inner,
      rounds: small(2),
    }),
  );
}

/** The shape of a team, as plain data. */
export const shapes = fc.noBias(
  fc.oneof(leaves, nested(1), nested(2), nested(3)),
);

/** Builds a shape. Each reply depends on its agent and its own turn alone, so any order of branches ends alike. */
export async function build(shape, options = {}) {
  const scripts = new Map();
  const effects: string[] = [];
  const jitter = (text: string) => text.length % 3 ? undefined : pause(0);
  const troupe = await teamWith(async (request) => {
    await jitter(
      JSON.stringify(request.messages.at(-1)!.content) + who(request),
    );
    if (request.system.includes("summaries")) return "gist";
    if (
      /Do not do the task yet/.test(String(request.messages.at(-1)!.content))
    ) return '["1", "2"]';
    return scripts.get(who(request))(request);
  }, options);
  const unsafe: string[] = [];
  function act(_args, { idempotencyKey, setVariable }) {
    unsafe.push(idempotencyKey);
    setVariable("acted", true);
  }
  const pay = probe("pay", { run: act });
  const ask = probe("ask", { run: act, approval: true });
  const read = probe("read", { idempotent: true });
  let count = 0;

  function agent(name: string, script, rest = {}) {
    scripts.set(name, script);
    return troupe.member(name, {
      tools: [pay, ask, read],
      outputKey: name,
      ...rest,
    });
  }

  function withHabit(name: string, { habit, rounds }) {
    const calls = {
      reads: [["read"]],
      pays: [["pay"]],
      asks: [["ask"]],
      both: [["pay"], ["ask"], ["read"]],
    }[habit];
    if (calls) {
      return agent(
        name,
        (request) => afterTool(request) ? `${name} did` : { calls },
      );
    }
    if (habit === "never stops") {
      return agent(name, () => ({ calls: [["read"]] }), {
        maxIterations: rounds,
        allowIncomplete: true,
      });
    }
    if (habit === "plans") {
      return agent(name, () => name, {
        planning: { type: "tree_of_thought", depth: rounds },
      });
    }
    if (habit === "answers") return agent(name, () => `${name} spoke`);
    const mended = (request) =>
      String(request.messages.at(-1).content).includes("does not fit") ? "{}" : "no";
    return agent(name, mended, {
      outputSchema: { type: "object" },
      maxIterations: rounds,
    });
  }

  function make({ kind, children = [], child, rounds, habit }) {
    const name = `${kind}${count++}`;
    const steps = children.map(make);
    switch (kind) {
      case "agent":
        return withHabit(name, { habit, rounds });
      case "function":
        return troupe.sequential(name, [
          function mark(_state, { idempotencyKey }) {
            effects.push(idempotencyKey);
            return { [name]: true };
          },
        ]);
      case "machine":
        return troupe.machine(
          name,
          createMachine({
            initial: "working",
            states: {
              working: {
                invoke: {
                  src: effect(
                    "work",
                    (_input, { idempotencyKey }) => void effects.push(idempotencyKey) ?? name,
                  ),
                  onDone: {
                    target: "done",
                    actions: assign({ made: ({ event }) => event.output }),
                  },
                },
              },
              done: { type: "final" },
            },
            output: ({ context }) => ({ [name]: context.made }),
          }),
        );
      case "sequential":
      case "parallel":
        return troupe[kind](name, steps);
      case "dag":
        return troupe.dag(
          name,
          steps.map((run, index) => ({
            name: `s${index}`,
            run,
            needs: index > 1 ? ["s0", "s1"] : [],
          })),
        );
      case "graph":
        return troupe.graph(name, {
          entry: steps[0],
          edges: steps.flatMap((from, index) => [
            { from, to: steps[0], when: "has(vars.never)" },
            {
              from,
              to: [steps[index + 1] ?? END],
              route: () => steps[index + 1]?.definition.name ?? null,
            },
          ]),
        });
      case "loop":
        return troupe.loop(name, [make(child)], {
          maxIterations: rounds,
          until: "has(vars.never)",
        });
      case "map":
        return troupe.map(name, {
          over: JSON.stringify(["x", "y"].slice(0, rounds)),
          run: make(child),
          maxItems: 2,
          outputKey: name,
        });
      case "caller": {
        const callee = make(child);
        const calls = Array(rounds).fill([
          `handoff_to_${callee.definition.name}`,
          { query: "help" },
        ]);
        return agent(
          name,
          (request) => afterTool(request) ? `${name} asked` : { calls },
          { canCall: [callee], maxIterations: 2 },
        );
      }
      default:
        return troupe.swarm(
          name,
          Array.from(
            { length: rounds },
            (_, index) =>
              agent(
                `${name}-${index}`,
                () => index + 1 < rounds ? { calls: [[`transfer_to_${name}-${index + 1}`]] } : name,
              ),
          ),
        );
    }
  }

  const root = make(shape);
  return Object.assign(troupe, { root, effects, unsafe });
}
