import type { Graph } from "@dagrejs/dagre";
import type { ChartEdge, ChartNode } from "../../../../mod.ts";

/** Up to this many steps stay in one line. */
const LONGEST_LINE = 6;
const MOST_COLUMNS = 5;
const GAP = 32;

/** Whether the steps are many, and each leads at most to the next. In one line, 200 would be 24,000 px wide. */
export function fitsGrid(nodes: readonly ChartNode[], edges: readonly ChartEdge[]): boolean {
  const places = new Map(nodes.map(({ id }, index) => [id, index]));
  return nodes.length > LONGEST_LINE &&
    edges.every(({ from, to, label }) => !label && places.get(from) === places.get(to)! - 1);
}

/** Lays a graph out as Dagre would, but in rows that wind to and fro. */
export function layoutGrid(graph: Graph, widest: number): void {
  const nodes = graph.nodes().map((id) => graph.node(id));
  const width = Math.max(...nodes.map((node) => node.width)) + GAP;
  const height = Math.max(...nodes.map((node) => node.height)) + GAP * 0.75;
  const columns = Math.max(1, Math.min(MOST_COLUMNS, Math.floor((widest + GAP) / width)));
  const winds = graph.edgeCount() > 0;
  for (const [index, node] of nodes.entries()) {
    const row = Math.floor(index / columns);
    const column = winds && row % 2 ? columns - 1 - index % columns : index % columns;
    node.x = column * width + (width - GAP) / 2;
    node.y = row * height + (height - GAP * 0.75) / 2;
  }
  for (const edge of graph.edges()) {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    const [across, down] = [Math.sign(to.x - from.x), Math.sign(to.y - from.y)];
    graph.edge(edge).points = [
      { x: from.x + across * from.width / 2, y: from.y + down * from.height / 2 },
      { x: to.x - across * to.width / 2, y: to.y - down * to.height / 2 },
    ];
  }
  const rows = Math.ceil(nodes.length / columns);
  Object.assign(graph.graph(), { width: columns * width - GAP, height: rows * height - GAP * 0.75 });
}
