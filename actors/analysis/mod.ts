export type { Bound } from "./bounds.ts";
export { type Chart, type ChartEdge, type ChartNode, chartOf } from "./chart.ts";
export { check, type CheckReport } from "./check.ts";
export type { StaticFlow } from "./flows.ts";
export { toMermaid } from "./mermaid.ts";
