import type { Chart, ChartEdge, ChartNode } from "../../../../mod.ts";
import type { Span } from "../run/span.ts";
import type { Trace } from "../run/trace.ts";

/** Where a run has been on its chart. */
export interface Lights {
  /** The visits of each node, by its id. */
  readonly visits: ReadonlyMap<string, readonly Span[]>;
  /** The arrows that were taken, each with the latest step that it led to. */
  readonly taken: ReadonlyMap<ChartEdge, Span>;
  /** Which pass of a loop, or which item of a map, a step is. */
  readonly ordinals: ReadonlyMap<Span, string>;
}

/** A run records where it went, and not by which condition. So edges with the same ends are drawn as one. */
export function joinTwinEdges(chart: Chart): Chart {
  const twins = Map.groupBy(chart.edges, ({ from, to, type }) => `${from} ${to} ${type}`);
  const edges = Array.from(
    twins.values(),
    (all) =>
      all.length === 1
        ? all[0]
        : { ...all[0], label: all.map(({ label }) => label ?? "otherwise").join("\nor ") },
  );
  return { ...chart, edges };
}

const ORDINALS: Readonly<Record<string, string>> = { loop: "pass", map: "item" };

export function lightsOf(chart: Chart, trace: Trace): Lights {
  const visits = new Map<string, Span[]>();
  const taken = new Map<ChartEdge, Span>();
  const ordinals = new Map<Span, string>();
  const counts = new Map<string, number>();
  const nodeOf = new Map<Span | undefined, ChartNode>();
  /** The node that each step entered last. */
  const cursors = new Map<Span | undefined, string>();
  const inside = Map.groupBy(chart.nodes, ({ parent }) => parent);
  const into = Map.groupBy(chart.edges, ({ to }) => to);
  const point = (around: ChartNode, type: string): string | undefined =>
    inside.get(around.id)?.find((node) => node.type === type)?.id;

  function arrive(to: string, from: string | undefined, span: Span, byEveryEdge = false): void {
    for (const edge of into.get(to) ?? []) if (byEveryEdge || edge.from === from) taken.set(edge, span);
    if (!visits.get(to)?.push(span)) visits.set(to, [span]);
  }

  for (const span of trace.spans) {
    if (!span.isStep && span.kind !== "child") continue;
    const outer = stepAround(span);
    const around = nodeOf.get(outer);
    if (!span.isStep) {
      // A child's own steps are in another run, so the wait for it stands for them.
      const started = inside.get(around?.id)?.find(({ name }) => span.name === `child ${name}`);
      if (started) arrive(started.id, undefined, span);
      continue;
    }
    const isCallee = around?.type === "agent";
    const choices = around
      ? inside.get(isCallee ? undefined : around.id)
      : outer
      ? []
      : chart.nodes.slice(0, 1);
    const node = choose(choices ?? [], span.key.slice(span.parent?.key.length));
    if (!node) continue;
    nodeOf.set(span, node);
    const from = around && (isCallee ? around.id : cursors.get(outer) ?? point(around, "start"));
    arrive(node.id, from, span, around?.type === "dag");
    cursors.set(outer, node.id);
    const place = `${outer?.key} ${node.id}`;
    counts.set(place, (counts.get(place) ?? 0) + 1);
    if (around && ORDINALS[around.type]) ordinals.set(span, `${ORDINALS[around.type]} ${counts.get(place)}`);
  }
  for (const [span, node] of nodeOf) {
    const [start, end] = [point(node, "start"), point(node, "end")];
    if (start) arrive(start, undefined, span!);
    if (end && span!.status === "completed") arrive(end, cursors.get(span), span!);
  }
  return { visits, taken, ordinals };
}

function stepAround({ parent }: Span): Span | undefined {
  return !parent || parent.isStep ? parent : stepAround(parent);
}

/** A workflow may list one step twice. The count in a key such as `/writer#1` tells which of them is meant. */
function choose(nodes: readonly ChartNode[], key: string): ChartNode | undefined {
  const [, name, visit] = /\/([^#]+)#(\d+)/.exec(key) ?? [];
  const namesakes = nodes.filter((node) => node.name === name && node.path.length > 0);
  return namesakes[Number(visit) % namesakes.length];
}
