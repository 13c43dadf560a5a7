import type { ChartEdge } from "../../../../mod.ts";

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Rectangle extends Point {
  readonly width: number;
  readonly height: number;
}

export interface Arrow {
  readonly edge: ChartEdge;
  readonly points: readonly Point[];
  /** The middle of its label. */
  readonly label?: Point;
}

/** From a node, given by its middle, back to itself. Dagre leaves room for this, but draws it astray. */
export function loopUnder(
  { x, y, height }: Point & { height: number },
  edge: ChartEdge,
  labelHeight: number,
): Arrow {
  const [near, far] = [y + height / 2, y + height / 2 + 20];
  const points = [{ x: x + 16, y: near }, { x: x + 16, y: far }, { x: x - 16, y: far }, {
    x: x - 16,
    y: near,
  }];
  return { edge, points, label: edge.label ? { x, y: far + 2 + labelHeight / 2 } : undefined };
}

/** A hand-off from inside a workflow to a callee, which is drawn above or below that workflow. */
export function bridge(from: Rectangle, to: Rectangle): Point[] {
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
  const midway = `${(first.x + second.x) / 2},${(first.y + second.y) / 2}`;
  return `M${first.x},${first.y} L${midway} ${bends.join(" ")} L${last.x},${last.y}`;
}
