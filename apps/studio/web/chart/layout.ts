import { Graph, layout } from "@dagrejs/dagre";
import type { Chart, ChartEdge, ChartNode } from "../../../../mod.ts";
import { clip } from "../format.ts";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Box extends Point {
  readonly node: ChartNode;
  readonly width: number;
  readonly height: number;
  readonly isGroup: boolean;
}

export interface Arrow {
  readonly edge: ChartEdge;
  readonly points: readonly Point[];
  /** The middle of its label. */
  readonly label?: Point;
}

export interface Drawing {
  readonly width: number;
  readonly height: number;
  /** Each group comes before what is in it. */
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** In pixels, but for `longest`, which is the most characters that a label shows. */
export const SIZES = { letter: 7.4, step: 54, point: 16, padding: 18, heading: 36, longest: 30 };

/** Dagre cannot join an arrow to a group, so each workflow is laid out alone, and is then one box in the next. */
export function drawChart(chart: Chart, direction: "LR" | "TB"): Drawing {
  const inside = Map.groupBy(chart.nodes, ({ parent }) => parent);
  const parents = new Map(chart.nodes.map(({ id, parent }) => [id, parent]));
  const outermost = (id: string): string => parents.get(id) ? outermost(parents.get(id)!) : id;
  const crosses = ({ from, to }: ChartEdge): boolean => parents.get(from) !== parents.get(to);

  function drawInside(parent: string | undefined): Drawing {
    const nodes = inside.get(parent) ?? [];
    const edges = chart.edges.filter(({ to }) => parents.get(to) === parent);
    const groups = new Map(nodes.filter(({ id }) => inside.has(id)).map(({ id }) => [id, drawInside(id)]));
    const rankdir = edges.some(crosses) ? "TB" : direction;
    const graph = new Graph({ multigraph: true }).setGraph({
      rankdir,
      nodesep: 20,
      ranksep: 40,
      edgesep: 16,
    });
    for (const node of nodes) graph.setNode(node.id, sizeOf(node, groups.get(node.id)));
    for (const [index, edge] of edges.entries()) {
      const label = edge.label && { width: widthOf(edge.label) * 0.9, height: 20, labelpos: "c" };
      graph.setEdge(
        crosses(edge) ? outermost(edge.from) : edge.from,
        edge.to,
        { ...label, edge },
        `${index}`,
      );
    }
    layout(graph);

    const boxes: Box[] = [];
    const arrows: Arrow[] = graph.edges().map((each) => graph.edge(each)).filter(({ edge }) => !crosses(edge))
      .map(({ edge, points, x, y }) => ({ edge, points, label: edge.label && { x, y } }));
    for (const node of nodes) {
      const { x, y, width, height } = graph.node(node.id);
      const group = groups.get(node.id);
      boxes.push({ node, x: x - width / 2, y: y - height / 2, width, height, isGroup: Boolean(group) });
      if (!group) continue;
      const move = <Item extends Point>(item: Item): Item => ({
        ...item,
        x: item.x + x - group.width / 2,
        y: item.y + y - height / 2 + SIZES.heading,
      });
      boxes.push(...group.boxes.map(move));
      arrows.push(
        ...group.arrows.map(({ edge, points, label }) => ({
          edge,
          points: points.map(move),
          label: label && move(label),
        })),
      );
    }
    return { width: graph.graph().width, height: graph.graph().height, boxes, arrows };
  }

  const drawing = drawInside(undefined);
  const boxOf = (id: string): Box => drawing.boxes.find(({ node }) => node.id === id)!;
  const crossing = chart.edges.filter(crosses).map((edge) => ({
    edge,
    points: bridge(boxOf(edge.from), boxOf(edge.to)),
  }));
  return { ...drawing, arrows: [...drawing.arrows, ...crossing] };
}

export function widthOf(text: string): number {
  return clip(text, SIZES.longest).length * SIZES.letter;
}

/** The words under a step's name, or beside a workflow's. */
export function captionOf({ type, note, collapsed }: ChartNode): string {
  return [type, note, collapsed && "not unfolded"].filter(Boolean).join(" · ");
}

export function sizeOf(node: ChartNode, group: Drawing | undefined): { width: number; height: number } {
  if (node.type === "start" || node.type === "end") return { width: SIZES.point, height: SIZES.point };
  const [name, caption] = [widthOf(node.name), widthOf(captionOf(node)) * 0.85];
  if (!group) return { width: Math.max(name + 56, caption + 56, 124), height: SIZES.step };
  return {
    width: Math.max(group.width, name + caption + 28) + 2 * SIZES.padding,
    height: group.height + SIZES.heading + SIZES.padding,
  };
}

/** A hand-off from inside a workflow to a callee, which is drawn above or below that workflow. */
export function bridge(from: Box, to: Box): Point[] {
  const isDown = to.y > from.y;
  const start = { x: from.x + from.width / 2, y: from.y + (isDown ? from.height : 0) };
  const end = { x: to.x + to.width / 2, y: to.y + (isDown ? 0 : to.height) };
  const turn = end.y + (isDown ? -24 : 24);
  return [start, { x: start.x, y: turn }, { x: end.x, y: turn }, end];
}

/** An SVG path that rounds the corners between points. */
export function curveThrough([first, ...rest]: readonly Point[]): string {
  const bends = rest.slice(0, -1).map(({ x, y }, index) => {
    const next = rest[index + 1];
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  const [second, last] = [rest[0], rest.at(-1)!];
  return `M${first.x},${first.y} L${(first.x + second.x) / 2},${(first.y + second.y) / 2} ${
    bends.join(" ")
  } L${last.x},${last.y}`;
}
