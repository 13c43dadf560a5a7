import { Graph, layout } from "@dagrejs/dagre";
import type { Chart, ChartEdge, ChartNode } from "../../../../mod.ts";
import { clip } from "../format.ts";
import { type Arrow, bridge, loopUnder, type Point } from "./arrows.ts";
import { crowdedAmong, layoutCrowd } from "./crowd.ts";
import { fitsGrid, layoutGrid } from "./grid.ts";

export interface Box extends Point {
  readonly node: ChartNode;
  readonly width: number;
  readonly height: number;
  readonly isGroup: boolean;
}

export interface Drawing {
  readonly width: number;
  readonly height: number;
  /** Each group comes before what is in it. */
  readonly boxes: readonly Box[];
  readonly arrows: readonly Arrow[];
}

/** In pixels, but for `longest`, which is the most characters that a label shows. */
export const SIZES = { letter: 7.4, step: 54, point: 16, padding: 18, heading: 36, line: 14, longest: 30 };

/**
 * Dagre cannot join an arrow to a group, so each workflow is laid out alone, and is then one box in the next. Steps
 * that are many are put in rows, no longer than `widest`.
 */
export function drawChart(chart: Chart, widest: number = Infinity): Drawing {
  const inside = Map.groupBy(chart.nodes, ({ parent }) => parent);
  const parents = new Map(chart.nodes.map(({ id, parent }) => [id, parent]));
  const outermost = (id: string): string => parents.get(id) ? outermost(parents.get(id)!) : id;
  const crosses = ({ from, to }: ChartEdge): boolean => parents.get(from) !== parents.get(to);

  function drawInside(parent: string | undefined): Drawing {
    const nodes = inside.get(parent) ?? [];
    const edges = chart.edges.filter(({ to }) => parents.get(to) === parent);
    const groups = new Map(nodes.filter(({ id }) => inside.has(id)).map(({ id }) => [id, drawInside(id)]));
    const rankdir = edges.some(crosses) ? "TB" : "LR";
    const graph = new Graph({ multigraph: true }).setGraph({
      rankdir,
      nodesep: 20,
      ranksep: 40,
      edgesep: 24,
    });
    for (const node of nodes) graph.setNode(node.id, sizeOf(node, groups.get(node.id)));
    for (const [index, edge] of edges.entries()) {
      const label = edge.label && { ...measureLabel(edge.label), labelpos: "c" };
      graph.setEdge(crosses(edge) ? outermost(edge.from) : edge.from, edge.to, { ...label }, `${index}`);
    }
    if (fitsGrid(nodes, edges)) layoutGrid(graph, widest);
    else if (crowdedAmong(edges).size) layoutCrowd(graph, widest);
    else layout(graph);

    const boxes: Box[] = [];
    const arrows = edges.flatMap((edge, index): Arrow[] => {
      if (crosses(edge)) return [];
      if (edge.from === edge.to) {
        return [loopUnder(graph.node(edge.to), edge, measureLabel(edge.label ?? "").height)];
      }
      const { points, x, y } = graph.edge(edge.from, edge.to, `${index}`);
      return [{ edge, points, label: edge.label ? { x, y } : undefined }];
    });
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

/** A condition on as many lines as it needs, so that two that start alike can be told apart. */
export function measureLabel(label: string): { lines: string[]; width: number; height: number } {
  const line = RegExp(`\\S.{0,${SIZES.longest - 1}}(?=\\s|$)|\\S{${SIZES.longest}}`, "g");
  const lines = label.match(line) ?? [""];
  return { lines, width: Math.max(...lines.map(widthOf)) * 0.9, height: lines.length * SIZES.line + 6 };
}

function widthOf(text: string): number {
  return clip(text, SIZES.longest).length * SIZES.letter;
}

/** The words under a step's name, or beside a workflow's. */
export function captionOf({ type, note, collapsed }: ChartNode): string {
  return [type, note !== type && note, collapsed && "not unfolded"].filter(Boolean).join(" · ");
}

function sizeOf(node: ChartNode, group: Drawing | undefined): { width: number; height: number } {
  if (node.type === "start" || node.type === "end") return { width: SIZES.point, height: SIZES.point };
  const [name, caption] = [widthOf(node.name), widthOf(captionOf(node)) * 0.85];
  if (!group) return { width: Math.max(name + 56, caption + 56, 124), height: SIZES.step };
  return {
    width: Math.max(group.width, name + caption + 28) + 2 * SIZES.padding,
    height: group.height + SIZES.heading + SIZES.padding,
  };
}
