import type { Job, Jobs } from "../../core/contracts/pattern.ts";
import { blame, failureOf } from "../../core/data/errors.ts";
import { type Content, type Part, partsOf } from "../../core/data/message.ts";
import type { StepResult } from "../../core/data/result.ts";
import { changedVariables, failed, type State } from "../../core/data/state.ts";
import type { DagStep } from "../../core/team/definition.ts";
import { bindingsOf } from "../../core/team/expression.ts";
import { parseTemplate, type Template } from "../../core/team/template.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { isTurn } from "../agent/window/conversation.ts";
import { compute } from "./decide.ts";
import { combine } from "./merge.ts";

interface Node {
  readonly step: DagStep;
  readonly template: Template | undefined;
  readonly needs: Node[];
  readonly dependants: Node[];
  /** Its place in an order where each node comes after those that it needs. */
  rank: number;
}

/** Variables that steps have set, each with the rank of its setter: the later step wins, whichever ended first. */
type Changes = ReadonlyMap<string, { readonly rank: number; readonly value: Json }>;

/** Where a step has come to, and all the variables that were set on the way there. */
interface Reached {
  readonly state: State;
  changes: Changes;
  /** How many of its dependants have yet to take its changes. */
  heirs: number;
}

const NO_CHANGES: Changes = new Map();
const SKIPPED: StepResult = Object.freeze({ status: "skipped", content: "", output: null, error: null });

export function nodesOf(steps: readonly DagStep[]): Node[] {
  const byName = new Map(steps.map((step): [string, Node] => {
    const template = typeof step.input === "string" ? parseTemplate(step.input) : undefined;
    return [step.name, { step, template, needs: [], dependants: [], rank: 0 }];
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
      const left = unmet.get(next)! - 1;
      unmet.set(next, left);
      if (left === 0) ordered.push(next);
    }
  }
  return nodes;
}

/** One visit to a DAG. It is mutable, as copying its books for each of 10,000 steps would be quadratic. */
export class DagRun {
  readonly #name: string;
  readonly #nodes: readonly Node[];
  readonly #state: State;
  readonly #jobs: Jobs;
  readonly #media: readonly Part[];
  readonly #results: Record<string, StepResult> = Object.create(null);
  readonly #running = new Map<Node, { job: Job; start: State; changes: Changes }>();
  readonly #ended = new Map<Node, Reached>();
  readonly #met = new Map<Node, number>();

  constructor(name: string, nodes: readonly Node[], state: State, jobs: Jobs) {
    this.#name = name;
    this.#nodes = nodes;
    this.#state = state;
    this.#jobs = jobs;
    this.#media = partsOf(state.messages.findLast(isTurn)?.content ?? "").filter(({ type }) =>
      type !== "text"
    );
    jobs.independent();
    for (const node of nodes) if (!node.needs.length) this.#prepare(node);
  }

  result(): State {
    const all = new Map(this.#ended);
    for (const [node, { job, start, changes }] of this.#running) {
      all.set(node, reachedBy(node, start, job.state, changes));
    }
    const ran = this.#nodes.filter((node) => all.has(node));
    const stateOf = (node: Node): State => all.get(node)!.state;
    const isComplete = (node: Node): boolean => this.#ended.has(node) && !stateOf(node).error;
    const last = ran.filter((node) => isComplete(node) && !node.dependants.some(isComplete));
    const answer = last.length === 1
      ? stateOf(last[0])
      : combine(last.map((node) => [node.step.name, stateOf(node)]));
    const tips = ran.filter(({ dependants }) => !dependants.some((next) => all.has(next)));
    const steps = this.#nodes.map((
      node,
    ) => [node.step.name, all.has(node) ? resultOf(stateOf(node)) : SKIPPED]);
    return this.#jobs.report(ran.map(stateOf), answer).with({
      variables: this.#variables(merge(tips.map((node) => all.get(node)!.changes))),
      steps: Object.freeze(Object.fromEntries(steps)),
    });
  }

  /** Works out a step's message, and then starts it. */
  #prepare(node: Node): void {
    const { step: { name, input }, template } = node;
    const changes = this.#inherit(node);
    const seen = this.#state.with({ variables: this.#variables(changes), steps: this.#results });
    const place = `the input of "${name}" in "${this.#name}"`;
    const start = (message: Content | Error): void => {
      if (!(message instanceof Error)) return this.#start(node, seen, message, changes);
      this.#end(
        node,
        seen,
        failed(seen.with({ stepCount: 0, content: "" }), message, { path: [this.#name] }),
        changes,
      );
    };
    if (typeof input === "function") {
      const decision = compute((state) => input(state, this.#results), place, String);
      return this.#jobs.decide(`input-${name}`, () => decision(seen), start);
    }
    let message: Content | Error;
    try {
      message = template ? template(bindingsOf(seen), this.#jobs.onMissing) : this.#usualInput(node);
    } catch (error) {
      message = blame(`Filling in ${place}`, error);
    }
    start(message);
  }

  #start(node: Node, seen: State, message: Content, changes: Changes): void {
    const { name } = node.step;
    const start = this.#jobs.conversation(`message-${name}`, seen, message).with({ steps: this.#results });
    const job = this.#jobs.start(name, start, (end) => this.#end(node, start, end, changes));
    this.#running.set(node, { job, start, changes });
  }

  #end(node: Node, start: State, state: State, inherited: Changes): void {
    this.#running.delete(node);
    this.#ended.set(node, reachedBy(node, start, state, inherited));
    this.#results[node.step.name] = resultOf(state);
    if (state.error) return;
    for (const next of node.dependants) {
      const met = (this.#met.get(next) ?? 0) + 1;
      this.#met.set(next, met);
      if (met === next.needs.length) this.#prepare(next);
    }
  }

  /** A step's changes are let go once each dependant has them, or a long chain would hold a copy for every link. */
  #inherit({ needs }: Node): Changes {
    const ended = needs.map((need) => this.#ended.get(need)!);
    const changes = merge(ended.map((each) => each.changes));
    for (const each of ended) {
      each.heirs--;
      if (each.heirs === 0) each.changes = NO_CHANGES;
    }
    return changes;
  }

  #variables(changes: Changes): JsonObject {
    const { variables } = this.#state;
    if (!changes.size) return variables;
    return { ...variables, ...Object.fromEntries(Array.from(changes, ([name, { value }]) => [name, value])) };
  }

  #usualInput({ needs }: Node): Content {
    const { content } = combine(needs.map((need) => [need.step.name, this.#ended.get(need)!.state]));
    const text = [this.#state.input, content].filter(Boolean).join("\n\n");
    return this.#media.length ? [{ type: "text", text }, ...this.#media] : text;
  }
}

function reachedBy({ rank, dependants }: Node, start: State, state: State, inherited: Changes): Reached {
  const own = Object.entries(changedVariables(start, state)).map(([name, value]) =>
    [name, { rank, value }] as const
  );
  const changes = own.length ? new Map([...inherited, ...own]) : inherited;
  return {
    state: changes.size ? state.with({ variables: undefined }) : state,
    changes,
    heirs: dependants.length,
  };
}

function resultOf({ status, content, output, error }: State): StepResult {
  const ending = error || status === "waiting" ? status : "completed";
  return Object.freeze({ status: ending, content, output, error: error && failureOf(error) });
}

function merge(lists: readonly Changes[]): Changes {
  const all = lists.filter(({ size }) => size);
  if (all.length < 2) return all[0] ?? NO_CHANGES;
  return new Map(all.flatMap((changes) => [...changes]).sort(([, a], [, b]) => a.rank - b.rank));
}
