import { summarise, type Summary } from "./statistics.ts";
import type { Contest, Entrant, Goal, Metric } from "./workload.ts";

export interface Comparison {
  readonly goal: Goal;
  readonly unit: string;
  readonly troupe: number;
  readonly peer: number;
  readonly peerName: string;
  /** The cheapest peer's median cost over ours. */
  readonly ratio: number;
}

/** There is none for a subject that failed. */
export function costOf({ samples, failure }: Entrant, metric: Metric, size: number): Summary | undefined {
  return failure === undefined ? summarise(samples.map((sample) => metric.of(sample, size))) : undefined;
}

/** Each goal for which both Troupe and a peer have a cost. */
export function compare({ workload, size, entrants }: Contest): Comparison[] {
  return workload.metrics.flatMap((metric) => {
    const costs = entrants.flatMap((entrant) => {
      const cost = costOf(entrant, metric, size);
      return cost ? [{ name: entrant.subject, cost: cost.median }] : [];
    });
    const [best] = costs.filter(({ name }) => workload.peers.includes(name))
      .sort((a, b) => a.cost - b.cost);
    return metric.goals.flatMap((goal) => {
      const ours = costs.find(({ name }) => name === goal.subject);
      if (!ours || !best) return [];
      const ratio = best.cost / ours.cost;
      return [{ goal, unit: metric.unit, troupe: ours.cost, peer: best.cost, peerName: best.name, ratio }];
    });
  });
}
