import { randomBytes } from "node:crypto";
import type { TroupeOptions } from "../../mod.ts";
import { atMost, type Figure } from "../figure.ts";
import { verify } from "../harness/cost.ts";
import { type Effort, FULL, scaled } from "../harness/effort.ts";
import { startMock } from "../harness/mock.ts";
import { medians } from "../harness/sample.ts";
import { teamOf } from "../subjects/agent/troupe.ts";
import { answerPieces, promptFor, TOOL } from "../task.ts";
import { stepJob } from "../workloads.ts";
import { cpuMs, type Kind, kinds } from "./stores/places.ts";

/** Each with the most that it may cost, as a multiple of a step without it. */
const PROTECTIONS: [name: string, ceiling: number, options: TroupeOptions][] = [
  ["a budget", 1.3, { budgets: [{ name: "monthly", per: "labels.tenant", period: "month", tokens: 1e9 }] }],
  ["encryption", 1.2, { encryptionKeys: [randomBytes(32).toString("base64")] }],
  ["marks", 1.2, { policies: [{ tool: TOOL.name, untrusted: true }] }],
];

/** What a stored budget, encryption and the marks of untrusted text add to an agent's streamed step. */
export async function measure(effort: Effort = FULL): Promise<Figure[]> {
  using mock = await startMock();
  const figures: Figure[] = [];
  for await (const kind of kinds()) {
    const trials = [{}, ...PROTECTIONS.map(([, , options]) => options)]
      .map((options) => () => cpuMsAStep(kind, mock.url, options, effort));
    const [plain, ...costs] = await medians(trials, effort.rounds);
    const step = `${kind.label}: an agent's step`;
    figures.push(
      { name: step, value: plain, unit: "CPU ms" },
      ...PROTECTIONS.map(([name, ceiling], index) =>
        atMost(ceiling, { name: `${step} with ${name}`, value: costs[index] / plain, unit: "×" })
      ),
    );
  }
  return figures;
}

async function cpuMsAStep(kind: Kind, url: string, options: TroupeOptions, effort: Effort): Promise<number> {
  const { runs, script, api } = stepJob(scaled(50, effort));
  const { location: store } = await kind.create();
  const team = await teamOf({ url, api, maxSteps: script.steps }, { store, encryptionKeys: [], ...options });
  await using troupe = team.troupe;
  async function converse(): Promise<void> {
    const run = troupe.run(team.clerk, promptFor(script), { labels: { tenant: "x" }, onEvent(): void {} });
    const { content, marks } = await run.result;
    verify("The answer", content, answerPieces(script.words).join(""));
    verify("Whether it is marked", Boolean(marks?.untrusted), Boolean(options.policies));
  }
  await converse();
  return await cpuMs(async () => {
    for (let count = 0; count < runs; count++) await converse();
  }) / (runs * script.steps);
}
