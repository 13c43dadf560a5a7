import type { PatternChart } from "../../core/contracts/pattern.ts";
import type { AgentDefinition, Definition, Step, WorkflowDefinition } from "../../core/team/definition.ts";
import { isWorkflow } from "../../core/team/steps.ts";
import type { Team } from "../../core/team/team.ts";

/** A step in a chart, or the point where a graph starts or ends. */
export interface ChartNode {
  /** Unique in the chart, and made of letters and digits. */
  readonly id: string;
  /** The step's name. */
  readonly name: string;
  /** `agent`, `function`, `machine`, a workflow's type, `start` or `end`. */
  readonly type: Definition["type"] | "start" | "end";
  /** The `path` of its events. A callee is drawn once, and has the path through its first caller. */
  readonly path: readonly string[];
  /** The id of the workflow that it is drawn inside. */
  readonly parent?: string;
  /** A few more words: what a map goes over, or what a DAG's step runs. */
  readonly note?: string;
  /** What lies behind it is left out, as it is drawn elsewhere or is too deep. */
  readonly collapsed?: boolean;
}

/** An arrow in a chart. */
export interface ChartEdge {
  /** A node's id. */
  readonly from: string;
  /** A node's id. */
  readonly to: string;
  /** A hand-off returns to its caller, and a transfer does not. */
  readonly type: "next" | "handoff" | "transfer";
  /** Its condition. */
  readonly label?: string;
}

/** An agent or a workflow as plain data, ready to draw. */
export interface Chart {
  /** The agent or workflow itself comes first, and each node comes after its parent. */
  readonly nodes: readonly ChartNode[];
  /** The arrows. */
  readonly edges: readonly ChartEdge[];
}

const DEEPEST = 64;
/** Past this many nodes, a workflow that is used again is not drawn again, or a chart could grow exponentially. */
const ROOM_FOR_REPEATS = 200;

/** Draws a step, the steps inside it, and all that they hand off to. */
export function chartOf(team: Team, step: Step): Chart {
  return new Drawing(team).draw(team.resolve(step));
}

class Drawing {
  readonly #team: Team;
  readonly #nodes: ChartNode[] = [];
  readonly #edges: ChartEdge[] = [];
  readonly #pending: [ChartNode, Definition][] = [];
  readonly #opened = new Set<Definition>();
  /** The nodes that stand outside any workflow: the first one, and the callees. */
  readonly #outermost = new Map<Definition, string>();

  constructor(team: Team) {
    this.#team = team;
  }

  draw(root: Definition): Chart {
    this.#outermost.set(root, this.#step(root, []));
    for (const [node, definition] of this.#pending) {
      if (definition.type === "agent") this.#handoffs(node, definition);
      else this.#workflow(node, definition as WorkflowDefinition);
    }
    return { nodes: this.#nodes, edges: this.#edges };
  }

  #node(node: Omit<ChartNode, "id">): ChartNode {
    this.#nodes.push({ id: `n${this.#nodes.length}`, ...node });
    return this.#nodes.at(-1)!;
  }

  #edge(from: string, to: string, type: ChartEdge["type"], label?: string): void {
    this.#edges.push({ from, to, type, ...label && { label } });
  }

  #step(definition: Definition, around: readonly string[], parent?: string, name = definition.name): string {
    const { type } = definition;
    const hasMore = this.#team.linksOf(definition).length > 0;
    const isRepeat = this.#opened.has(definition) && this.#nodes.length > ROOM_FOR_REPEATS;
    const collapsed = hasMore && (isRepeat || around.length >= DEEPEST);
    const note = name === definition.name ? this.#patternChart(definition).note : definition.name;
    const path = [...around, ...new Set([name, definition.name])];
    const node = this.#node({
      name,
      type,
      path,
      ...parent && { parent },
      ...note && { note },
      ...collapsed && { collapsed },
    });
    if (hasMore && !collapsed) {
      this.#opened.add(definition);
      this.#pending.push([node, definition]);
    }
    return node.id;
  }

  #child(parent: ChartNode, step: Step, name?: string): string {
    return this.#step(this.#team.resolve(step), parent.path, parent.id, name);
  }

  #handoffs(node: ChartNode, { canCall = [], canSpawn = [] }: AgentDefinition): void {
    for (const [index, step] of [...canCall, ...canSpawn].entries()) {
      const callee = this.#team.resolve(step);
      if (!this.#outermost.has(callee)) this.#outermost.set(callee, this.#step(callee, node.path));
      this.#edge(
        node.id,
        this.#outermost.get(callee)!,
        "handoff",
        index < canCall.length ? undefined : "starts",
      );
    }
  }

  #patternChart(definition: Definition): PatternChart {
    return (isWorkflow(definition) && this.#team.patterns.get(definition.type).chart?.(definition)) ||
      { edges: [] };
  }

  #workflow(node: ChartNode, workflow: WorkflowDefinition): void {
    const { edges } = this.#patternChart(workflow);
    const ids = new Map<number | string, string>();
    const addPoint = (type: "start" | "end"): void => {
      if (!edges.some(({ from, to }) => from === type || to === type)) return;
      ids.set(type, this.#node({ name: type, type, path: [], parent: node.id }).id);
    };
    addPoint("start");
    for (const [index, { step, name }] of this.#team.linksOf(workflow).entries()) {
      ids.set(index, this.#child(node, step, name));
    }
    addPoint("end");
    for (const { from, to, type = "next", label } of edges) {
      this.#edge(ids.get(from)!, ids.get(to)!, type, label);
    }
  }
}
