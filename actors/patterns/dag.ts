import type { AnyStateMachine } from "xstate";
import { END } from "../../core/team/defaults.ts";
import type { DagDefinition, DagStep } from "../../core/team/definition.ts";
import { blame } from "../../core/data/errors.ts";
import { bindingsOf } from "../../core/team/expression.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { type Content, type Part, partsOf } from "../../core/data/message.ts";
import type { StepResult } from "../../core/data/result.ts";
import { failureOf } from "../../core/engine/entries.ts";
import { failed, type Frame, startOver, type StepInput, type StepLogic } from "../../core/engine/step.ts";
import { changedVariables, type State } from "../../core/data/state.ts";
import { nameOf } from "../../core/team/steps.ts";
import { parseTemplate, type Template } from "../../core/team/template.ts";
import { isTurn } from "../agent/conversation.ts";
import type { Compile } from "../compile.ts";
import { frameOf, keepState, workflowMachine } from "./chart.ts";
import { compute, decide } from "./decide.ts";
import { combine, report } from "./merge.ts";
import { type Job, type Schedule, scheduler } from "./scheduler.ts";

interface Node {
  readonly step: DagStep;
  readonly logic: StepLogic;
  readonly template: Template | undefined;
  readonly needs: Node[];
  readonly dependants: Node[];
  /** Its place in an order where each node comes after those that it needs. */
  rank: number;
}

/** Variables that steps have set, each with the rank of its setter: the later step wins, whichever ended first. */
type Changes = ReadonlyMap<string, { readonly rank: number; readonly value: Json }>;

const NO_CHANGES: Changes = new Map();
const SKIPPED: StepResult = Object.freeze({ status: "skipped", content: "", output: null, error: null });

export function dagMachine(definition: DagDefinition, compile: Compile): AnyStateMachine {
  const nodes = link(definition.steps, compile);
  const src = scheduler((frame: Frame) => new DagSchedule(nodes, frame));
  const running = { invoke: { src, input: frameOf, onDone: { target: END, actions: keepState } } };
  return workflowMachine(definition.name, { initial: "running", states: { running }, actors: {} });
}

function link(steps: readonly DagStep[], compile: Compile): Node[] {
  const byName = new Map(steps.map((step): [string, Node] => {
    const template = typeof step.input === "string" ? parseTemplate(step.input) : undefined;
    const logic = compile(step.run ?? step.name);
    return [step.name, { step, logic, template, needs: [], dependants: [], rank: 0 }];
  }));
  const nodes = [...byName.values()];
  for (const node of nodes) {
    for (const name of new Set(node.step.needs)) {
      node.needs.push(byName.get(name)!);
      byName.get(name)!.dependants.push(node);
    }
  }
  const unmet = new Map(nodes.map((node) => [node, node.needs.length]));
  const ordered = nodes.filter(({ needs }) => !needs.length);
  for (const [rank, node] of ordered.entries()) {
    node.rank = rank;
    for (const next of node.dependants) {
      if (!unmet.set(next, unmet.get(next)! - 1).get(next)) ordered.push(next);
    }
  }
  return nodes;
}

class DagSchedule implements Schedule {
  readonly #nodes: readonly Node[];
  readonly #frame: Frame;
  readonly #media: readonly Part[];
  readonly #results: Record<string, StepResult> = Object.create(null);
  readonly #ended = new Map<Node, { state: State; changes: Changes; heirs: number }>();
  readonly #met = new Map<Node, number>();
  readonly #ready: Job[] = [];

  constructor(nodes: readonly Node[], frame: Frame) {
    this.#nodes = nodes;
    this.#frame = frame;
    const asked = frame.state.messages.findLast(isTurn)?.content ?? "";
    this.#media = partsOf(asked).filter(({ type }) => type !== "text");
    for (const node of nodes) if (!node.needs.length) this.#queue(node);
  }

  ready(): Job[] {
    return this.#ready.splice(0);
  }

  result(): State {
    const ran = this.#nodes.filter((node) => this.#ended.has(node));
    const stateOf = (node: Node): State => this.#ended.get(node)!.state;
    const last = ran.filter((node) =>
      !stateOf(node).error && node.dependants.every((next) => !this.#ended.get(next) || stateOf(next).error)
    );
    const { content, output } = last.length === 1
      ? stateOf(last[0])
      : combine(last.map((node) => [node.step.name, stateOf(node)]));
    const tips = ran.filter(({ dependants }) => !dependants.some((next) => this.#ended.has(next)));
    return report(this.#frame, ran.map(stateOf), { content, output }).with({
      variables: this.#variables(this.#changesOf(tips)),
      steps: Object.freeze(
        Object.fromEntries(this.#nodes.map(({ step }) => [step.name, this.#results[step.name] ?? SKIPPED])),
      ),
    });
  }

  #queue(node: Node): void {
    const { step: { name, input }, template } = node;
    const changes = this.#inherit(node);
    const seen = this.#frame.state.with({ variables: this.#variables(changes), steps: this.#results });
    const fail = (error: unknown): void => {
      const unstarted = seen.with({ stepCount: 0, content: "" });
      this.#end(node, seen, failed(unstarted, error, this.#frame.scope), changes);
    };
    const start = (message: Content): void => void this.#ready.push(this.#job(node, seen, message, changes));
    const place = (): string => `the input of "${name}" in "${this.#frame.scope.path.at(-1)}"`;
    if (typeof input === "function") {
      const logic = decide(compute((state) => input(state, this.#results), place(), String), false);
      const scope = this.#frame.scope.next(`input-${name}`);
      return void this.#ready.push({
        id: `${name}:input`,
        logic,
        input: { state: seen, scope },
        done: start,
        failed: fail,
      });
    }
    try {
      start(template ? template(bindingsOf(seen)) : this.#usualInput(node));
    } catch (error) {
      fail(blame(`Filling in ${place()}`, error));
    }
  }

  #job(node: Node, seen: State, message: Content, changes: Changes): Job {
    const { name, run = name, tools = [] } = node.step;
    const outer = this.#frame.scope;
    // The step's own name joins the path, unless what it runs will put the same there.
    const scope = nameOf(run) === name ? outer : outer.child(name);
    const state = startOver(seen, outer.next(`message-${name}`), message).with({ steps: this.#results });
    const input: StepInput = {
      state,
      scope,
      inherits: tools.length ? { tools: [...outer.inherited.tools, ...tools] } : undefined,
    };
    return { id: name, logic: node.logic, input, done: (end: State) => this.#end(node, state, end, changes) };
  }

  #end(node: Node, start: State, state: State, inherited: Changes): void {
    const { content, output, error, status } = state;
    const own = Object.entries(changedVariables(start, state));
    const changes = own.length
      ? new Map([...inherited, ...own.map(([name, value]) => [name, { rank: node.rank, value }] as const)])
      : inherited;
    const kept = changes.size ? state.with({ variables: undefined }) : state;
    this.#ended.set(node, { state: kept, changes, heirs: node.dependants.length });
    this.#results[node.step.name] = Object.freeze({
      status: error ? status : "completed",
      content,
      output,
      error: error && failureOf(error),
    });
    if (error) return;
    for (const next of node.dependants) {
      const met = (this.#met.get(next) ?? 0) + 1;
      this.#met.set(next, met);
      if (met === next.needs.length) this.#queue(next);
    }
  }

  /** A step's changes are let go once each dependant has them, or a long chain would hold a copy for every link. */
  #inherit({ needs }: Node): Changes {
    const changes = this.#changesOf(needs);
    for (const need of needs) {
      const ended = this.#ended.get(need)!;
      if (!--ended.heirs) ended.changes = NO_CHANGES;
    }
    return changes;
  }

  #changesOf(nodes: readonly Node[]): Changes {
    const all = nodes.map((node) => this.#ended.get(node)!.changes).filter(({ size }) => size);
    if (all.length < 2) return all[0] ?? NO_CHANGES;
    return new Map(all.flatMap((changes) => [...changes]).sort(([, a], [, b]) => a.rank - b.rank));
  }

  #variables(changes: Changes): JsonObject {
    const { variables } = this.#frame.state;
    if (!changes.size) return variables;
    return { ...variables, ...Object.fromEntries(Array.from(changes, ([name, { value }]) => [name, value])) };
  }

  #usualInput({ needs }: Node): Content {
    const { content } = combine(needs.map((need) => [need.step.name, this.#ended.get(need)!.state]));
    const text = [this.#frame.state.input, content].filter(Boolean).join("\n\n");
    return this.#media.length ? [{ type: "text", text }, ...this.#media] : text;
  }
}
