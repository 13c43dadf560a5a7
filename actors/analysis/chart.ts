import { DEFAULTS, END } from "../../core/team/defaults.ts";
import type {
  AgentDefinition,
  Computed,
  Definition,
  GraphDefinition,
  Step,
} from "../../core/team/definition.ts";
import { endsOf, nameOf, nodesOf, stepsOf } from "../../core/team/steps.ts";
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
      else if (definition.type === "graph") this.#graph(node, definition);
      else this.#workflow(node, definition);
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
    const hasMore = type === "agent" ? Boolean(definition.canCall?.length) : stepsOf(definition).length > 0;
    const isRepeat = this.#opened.has(definition) && this.#nodes.length > ROOM_FOR_REPEATS;
    const collapsed = hasMore && (isRepeat || around.length >= DEEPEST);
    const note = name === definition.name ? noteOn(definition) : definition.name;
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

  #handoffs(node: ChartNode, { canCall = [] }: AgentDefinition): void {
    for (const callee of canCall.map((step) => this.#team.resolve(step))) {
      if (!this.#outermost.has(callee)) this.#outermost.set(callee, this.#step(callee, node.path));
      this.#edge(node.id, this.#outermost.get(callee)!, "handoff");
    }
  }

  #graph(node: ChartNode, graph: GraphDefinition): void {
    const point = (type: "start" | "end"): string =>
      this.#node({ name: type, type, path: [], parent: node.id }).id;
    const start = point("start");
    const ids = new Map(Array.from(nodesOf(graph), ([name, step]) => [name, this.#child(node, step)]));
    const idOf = (step: Step): string => {
      if (nameOf(step) === END && !ids.has(END)) ids.set(END, point("end"));
      return ids.get(nameOf(step))!;
    };
    this.#edge(start, idOf(graph.entry), "next");
    for (const edge of graph.edges) {
      const label = "route" in edge ? wordsFor(edge.route) : edge.when && wordsFor(edge.when);
      for (const to of endsOf(edge)) this.#edge(idOf(edge.from), idOf(to), "next", label);
    }
  }

  #workflow(node: ChartNode, workflow: Definition): void {
    const names = workflow.type === "dag" ? workflow.steps.map(({ name }) => name) : [];
    const steps = stepsOf(workflow);
    const ids = steps.map((step, index) => this.#child(node, step, names[index]));
    if (workflow.type === "sequential" || workflow.type === "loop") {
      for (let index = 1; index < ids.length; index++) this.#edge(ids[index - 1], ids[index], "next");
    }
    if (workflow.type === "loop") {
      this.#edge(ids.at(-1)!, ids[0], "next", workflow.until ? `until ${wordsFor(workflow.until)}` : "again");
    } else if (workflow.type === "dag") {
      const byName = new Map(names.map((name, index) => [name, ids[index]]));
      for (const [index, { needs = [] }] of workflow.steps.entries()) {
        for (const need of needs) if (byName.has(need)) this.#edge(byName.get(need)!, ids[index], "next");
      }
    } else if (workflow.type === "swarm") {
      // Any member can transfer to any other. Arrows from the entry say so without one for each pair.
      const entry = ids[steps.map(nameOf).indexOf(nameOf(workflow.entry ?? steps[0]))];
      for (const id of ids) if (id !== entry) this.#edge(entry, id, "transfer");
    }
  }
}

function noteOn(definition: Definition): string | undefined {
  if (definition.type === "map") return `over ${wordsFor(definition.over)}`;
  if (definition.type === "loop") {
    return `at most ${definition.maxIterations ?? DEFAULTS.loop.maxIterations} passes`;
  }
}

function wordsFor(computed: Computed<unknown>): string {
  return typeof computed === "string" ? computed : `${computed.name || "function"}()`;
}
