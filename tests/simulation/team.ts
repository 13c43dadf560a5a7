// Declares a plan's team on a Troupe, as a user would in code.
import { createMachine } from "xstate";
import * as api from "../../mod.ts";
import { jobOf } from "./ledger.ts";
import { type Action, type Agent, type Node, ROUNDS } from "./plan.ts";
import { callService } from "./service.ts";
import type { Link } from "./world.ts";

const ROOT = "root";
/** Every wait for a signal is for this one, so that they compete. */
export const SIGNAL = "go";
const WAIT = "2s";
const ITEMS = Array.from({ length: ROUNDS }, (_, index) => `i${index}`);

const named = (name: string, run: api.StepFunction) => Object.defineProperty(run, "name", { value: name });
/** A step that only keeps the team's own books. */
const pure = (name: string, run: api.StepFunction) => ({ name, readOnly: true, run });

export function declareTeam(troupe: api.Troupe, process: Link) {
  const { change, world: { plan, random, ledger } } = process;

  function safetyOf({ safety }: Action) {
    return {
      idempotent: safety === "keyed" && change !== "keyed becomes unsafe",
      readOnly: safety === "readOnly",
    };
  }

  function toolOf(action: Action): api.Tool {
    const serve = (is: "call" | "undo") => ({ job }, context) =>
      callService(process, is, action, job ?? jobOf(action.name, action.place, context.variables), context);
    return {
      name: action.name,
      description: "Acts.",
      parameters: { type: "object" },
      ...safetyOf(action),
      approval: action.approval || change === "all needs approval",
      untrusted: action.untrusted,
      run: serve("call"),
      ...action.undo && { undo: serve("undo") },
      ...action.once && { once: ({ job }) => job },
    };
  }

  function stepOf(action: Action): api.Step {
    const { name, place, retries } = action;
    const serve = (is: "call" | "undo") => ({ variables }, context) =>
      callService(process, is, action, jobOf(name, place, variables), context);
    if (action.safety === "bare") return named(name, serve("call"));
    const undo = action.undo ? serve("undo") : undefined;
    return { name, ...safetyOf(action), retries, timeoutMs: 300, run: serve("call"), undo };
  }

  function invoking(action: Action) {
    const { name, place, retries, safety } = action;
    const options = safety === "bare" ? undefined : { ...safetyOf(action), retries, timeoutMs: 300 };
    return {
      src: api.effect(
        name,
        (job: string, context) => callService(process, "call", action, job, context),
        options,
      ),
      input: ({ context }) => jobOf(name, place, context.variables),
    };
  }

  function machineOf(node: Node & { kind: "machine" }) {
    const first = node.try ? invoking(node.try) : { src: api.signal(SIGNAL) };
    return createMachine({
      context: ({ input }) => ({ variables: (input as api.State).variables }),
      initial: "try",
      states: {
        try: {
          invoke: { ...first, onDone: "then", onError: "else" },
          after: node.afterMs ? { [node.afterMs]: "else" } : {},
        },
        then: { invoke: { ...invoking(node.then), onDone: "done" } },
        else: { invoke: { ...invoking(node.else), onDone: "done" } },
        done: { type: "final" },
      },
    });
  }

  function agentOf({ name, place, tools, style, asks, expires, callee }: Agent) {
    return troupe.agent({
      name,
      systemPrompt: `${name}@${place.counters.map((counter) => `{{vars.${counter}}}`).join(".")}`,
      tools: [
        ...tools.slice(change === "a tool is removed" ? 1 : 0).map(toolOf),
        ...asks ? ["ask_user"] : [],
        ...style.startsWith("script") ? ["run_code"] : [],
      ],
      maxIterations: 20,
      context: { maxTurns: 1000 },
      ...expires && { approvalTimeout: WAIT },
      ...callee && { canCall: [make(callee)] },
    });
  }

  function functionOf({ name, style, inline, tool, undo, children }: Node & { kind: "function" }, steps) {
    const pay = toolOf(tool);
    const { run: _run, name: _name, ...options } = stepOf({
      ...inline,
      safety: inline.safety === "bare" ? "unsafe" : inline.safety,
    }) as api.DeclaredStep;
    return troupe.workflow(api.workflow({
      name,
      undo,
      uses: [...steps, pay],
      async run(input, ctx) {
        const runChild = (on, at: number, variables = input) =>
          children[at].kind === "step"
            ? on.run(steps[at], variables)
            : on.run(steps[at], "Go", { variables });
        if (style === "in order") { for (const at of steps.keys()) await runChild(ctx, at); }
        if (style === "at once") await Promise.all(steps.map((_step, at) => runChild(ctx, at)));
        if (style === "map") {
          await ctx.map(ITEMS, (item, inner) => runChild(inner, 0, { ...input, [`map_${name}`]: item }));
        }
        for (const step of style === "child runs" ? steps : []) {
          const child = await ctx.start(step, "Go");
          if (step === steps[1]) await child.result().catch(() => {});
        }
        const serve = (is: "call" | "undo") => (context) =>
          callService(process, is, inline, jobOf(inline.name, inline.place, input), context);
        await ctx.step(inline.name, serve("call"), {
          ...options,
          undo: inline.undo ? serve("undo") : undefined,
        });
        await ctx.run(pay, { job: jobOf(tool.name, tool.place, input) });
        return null;
      },
    }));
  }

  function make(node: Node): api.Step {
    const { name } = node;
    const steps = "children" in node ? node.children.map(make) : [];
    const options = "undo" in node && node.undo ? { undo: true } : {};
    switch (node.kind) {
      case "agent":
        return agentOf(node);
      case "step":
        return stepOf(node.action);
      case "machine":
        return troupe.machine(name, machineOf(node));
      case "function":
        return functionOf(node, steps);
      case "timer":
        return troupe.wait(name, { for: WAIT });
      case "signal":
        return troupe.sequential(name, [
          troupe.wait(`${name}_wait`, {
            signal: SIGNAL,
            outputKey: name,
            ...node.expires && { timeout: WAIT },
          }),
          pure(`${name}_use`, ({ variables }, { runId }) => {
            process.requireAlive();
            const payload = variables[name] as number;
            ledger.add(runId, { is: "signal used", job: jobOf(name, node.place, variables), payload });
          }),
        ]);
      case "swarm":
        return troupe.swarm(name, steps);
      case "sequential":
        if (change === "a step is added") steps.splice(1, 0, pure(`${name}_added`, () => {}));
        return troupe.sequential(name, steps, options);
      case "parallel":
        return troupe.parallel(name, steps, options);
      case "dag": {
        const needs = [[], [], ["s0"]];
        return troupe.dag(
          name,
          steps.map((run, index) => ({ name: `s${index}`, run, needs: needs[index] })),
          options,
        );
      }
      case "loop": {
        const count = pure(
          `${name}_count`,
          ({ variables }) => ({ [name]: Number(variables[name] ?? 0) + 1 }),
        );
        return troupe.loop(name, [count, ...steps], { maxIterations: ROUNDS, ...options });
      }
      case "map": {
        const count = pure(`${name}_count`, ({ variables }) => ({ [name]: variables.item }));
        return troupe.map(name, {
          over: JSON.stringify(ITEMS),
          run: troupe.sequential(`${name}_each`, [count, ...steps]),
          ...options,
        });
      }
      case "router": {
        const [from, ...to] = steps;
        // Asked again, it may well pick the other.
        const route = () => random.pick(...node.children.slice(1)).name;
        return troupe.graph(name, { entry: from, edges: [{ from, to, route }] });
      }
      case "rescue": {
        const [from, then, otherwise] = steps;
        return troupe.graph(name, {
          entry: from,
          edges: [{ from, to: otherwise, onError: true }, { from, to: then }],
        });
      }
    }
  }

  const root = make(plan.root);
  if (plan.root.kind === "step") troupe.sequential(ROOT, [root]);
}

/** The name to run a plan's team by. */
export const rootOf = ({ kind, name }: Node) => kind === "step" ? ROOT : name;
