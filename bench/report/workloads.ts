import { counted } from "../figure.ts";
import { compare, type Comparison, costOf } from "../harness/compare.ts";
import { rounded, type Summary } from "../harness/statistics.ts";
import type { Contest } from "../harness/workload.ts";
import { labelOf } from "./labels.ts";
import { number, paragraphs, table, verdict } from "./table.ts";

const LEAD_HEAD = ["Comparison", "Unit", "Troupe", "Best peer", "Peer ÷ Troupe", "Target", "Result"];
const OVERHEAD_HEAD = ["Comparison", "Unit", "Troupe", "Beside", "Troupe ÷ that", "Target", "Result"];

export function workloadsJson(contests: readonly Contest[]): string {
  const rows = contests.flatMap(compare).filter(({ goal }) => !goal.extra).map((each) => ({
    workload: each.goal.name,
    troupe: rounded(each.troupe),
    peer: rounded(each.peer),
    peer_name: labelOf(each.peerName),
    ratio: rounded(each.ratio),
  }));
  return JSON.stringify(rows, null, 2);
}

export function workloadTables(contests: readonly Contest[]): string {
  const comparisons = contests.flatMap(compare);
  const [headline, extras] = [false, true].map((extra) =>
    comparisons.filter(({ goal }) => !!goal.extra === extra)
  );
  return paragraphs(
    table(LEAD_HEAD, headline.map(leadRow)),
    table(OVERHEAD_HEAD, extras.map(overheadRow)),
    ...contests.map(details),
  );
}

function leadRow(comparison: Comparison): string[] {
  return row(comparison, comparison.ratio, `≥ ${number(comparison.goal.ratio)}`);
}

/** Where Troupe is expected to cost more, the ratio reads better the other way up. */
function overheadRow(comparison: Comparison): string[] {
  return row(comparison, 1 / comparison.ratio, `≤ ${number(1 / comparison.goal.ratio)}`);
}

function row(
  { goal, unit, troupe, peer, peerName, ratio }: Comparison,
  shown: number,
  target: string,
): string[] {
  const rival = `${number(peer)} (${labelOf(peerName)})`;
  return [
    `\`${goal.name}\``,
    unit,
    number(troupe),
    rival,
    number(shown),
    target,
    verdict(ratio >= goal.ratio),
  ];
}

function details({ workload: { title, metrics }, size, entrants }: Contest): string {
  const rows = entrants.map((entrant) => [
    labelOf(entrant.subject),
    ...metrics.map((metric) => spread(costOf(entrant, metric, size))),
  ]);
  return paragraphs(
    `### ${title(counted(size))}`,
    table(["Subject", ...metrics.map(({ unit }) => unit)], rows),
  );
}

function spread(cost: Summary | undefined): string {
  if (!cost) return "failed";
  const [median, least, most] = [cost.median, cost.least, cost.most].map(number);
  return least === most ? median : `${median} (${least}–${most})`;
}
