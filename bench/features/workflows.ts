import { atMost, counted, type Figure } from "../figure.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { medians, probe, sample } from "../harness/sample.ts";
import { startMock } from "../harness/mock.ts";

type Trial = (nodes: number) => Promise<number>;

const KINDS = [
  { label: "graph", kind: "graph", subject: "troupe" },
  { label: "DAG", kind: "dag", subject: "troupe_dag" },
];

/** Chains of 1,000 and 10,000 nodes as a graph and as a DAG: run beside bare XState, and checked. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  const short = scaled(1_000, effort);
  const long = 10 * short;
  const run = (subject: string): Trial => async (nodes) =>
    (await sample(mock, subject, { kind: "chain", nodes })).cpuMs;
  const check = (kind: string): Trial => async (nodes) =>
    (await probe("probes/check.ts", [kind, String(nodes)])).cpuMs;
  const atBothSizes = (trial: Trial): (() => Promise<number>)[] => [() => trial(short), () => trial(long)];
  const growth = (what: string, [small, large]: number[]): Figure[] => [
    { name: `${what} of ${counted(short)} nodes`, value: small, unit: "CPU ms" },
    { name: `${what} of ${counted(long)} nodes`, value: large, unit: "CPU ms" },
    atMost(12, {
      name: `${what}: ten times the nodes`,
      value: large / small,
      unit: "×",
    }),
  ];

  const [bare, ...costs] = await medians([
    () => run("xstate")(short),
    ...KINDS.flatMap(({ kind, subject }) => [run(subject), check(kind)].flatMap(atBothSizes)),
  ], effort.rounds);
  return [
    { name: `Running a bare XState chain of ${counted(short)} nodes`, value: bare, unit: "CPU ms" },
    ...KINDS.flatMap(({ label }) => {
      const [running, checking] = [costs.splice(0, 2), costs.splice(0, 2)];
      return [
        atMost(1.5, {
          name: `Running a ${label}: against bare XState`,
          value: running[0] / bare,
          unit: "×",
        }),
        ...growth(`Running a ${label}`, running),
        ...growth(`Checking a ${label}`, checking),
      ];
    }),
  ];
}
