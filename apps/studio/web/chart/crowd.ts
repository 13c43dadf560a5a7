import type { Graph } from "@dagrejs/dagre";
import type { ChartEdge } from "../../../../mod.ts";
import type { Point, Rectangle } from "./arrows.ts";

/** A step with more arrows than this, out or in, has a crowd around it. */
const MOST_ARROWS = 7;
const GAP = 24;
/** About the width of the chart's frame over its height. */
const SHAPE = 1.7;

/** The arrows that lead to or from a crowd. In one rank, its steps would be too small to read. */
export function crowdedAmong(edges: readonly ChartEdge[]): Set<ChartEdge> {
  const bundles = (["from", "to"] as const).flatMap((
    end,
  ) => [...Map.groupBy(edges, (edge) => edge[end]).values()]);
  const ends = (bundle: ChartEdge[]): number => new Set(bundle.map(({ from, to }) => `${from} ${to}`)).size;
  return new Set(bundles.filter((bundle) => ends(bundle) > MOST_ARROWS).flat());
}

/** Lays a graph out as Dagre would, but in lines like the words of a text, and with straight arrows. */
export function layoutCrowd(graph: Graph, widest: number): void {
  const nodes = graph.nodes().map((id) => graph.node(id));
  const area = nodes.reduce((sum, { width, height }) => sum + (width + GAP) * (height + GAP), 0);
  const room = Math.min(Math.sqrt(area * SHAPE), widest);
  const whole = { width: 0, height: 0 };
  let [left, top] = [0, 0];
  for (const node of nodes) {
    if (left && left + node.width > room) [left, top] = [0, whole.height + GAP];
    Object.assign(node, { x: left + node.width / 2, y: top + node.height / 2 });
    whole.width = Math.max(whole.width, left + node.width);
    whole.height = Math.max(whole.height, top + node.height);
    left += node.width + GAP;
  }
  for (const edge of graph.edges().filter(({ v, w }) => v !== w)) {
    const [from, to] = [graph.node(edge.v), graph.node(edge.w)];
    const [start, end] = [borderToward(from, to), borderToward(to, from)];
    Object.assign(graph.edge(edge), {
      points: [start, end],
      x: (start.x + end.x) / 2,
      y: (start.y + end.y) / 2,
    });
  }
  Object.assign(graph.graph(), whole);
}

/** Where a line from the middle of a node to a point leaves that node. */
function borderToward({ x, y, width, height }: Rectangle, target: Point): Point {
  const [across, down] = [target.x - x, target.y - y];
  const share = Math.min(width / 2 / Math.abs(across), height / 2 / Math.abs(down));
  return { x: x + across * share, y: y + down * share };
}
