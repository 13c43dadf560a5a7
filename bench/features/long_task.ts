import { estimateInputTokens, estimateMessageTokens } from "../../core/team/models.ts";
import { createTroupe, LLMProviderError, type Message, type ModelRequest, tool } from "../../mod.ts";
import { scripted } from "../../testing/mod.ts";
import { atMost, counted, type Figure } from "../figure.ts";
import { timed, verify } from "../harness/cost.ts";
import { type Effort, scaled } from "../harness/effort.ts";

const WINDOW = 32_000;
const RESULT_BYTES = 30_000;
const SUMMARY = "The files so far were read, and nothing in them stood out. ".repeat(20);

/** A long task on a small window. The model is scripted, and refuses a request that passes the window. */
export async function measure(effort: Effort): Promise<Figure[]> {
  const steps = scaled(300, effort);
  let [taken, refused] = [0, 0];
  const model = scripted((request) => {
    if (estimateInputTokens(request) + request.maxTokens > WINDOW) {
      refused++;
      return new LLMProviderError("Too long.", { code: "provider_rejected", overflow: true });
    }
    if (!request.tools.length) return SUMMARY;
    return taken < steps ? { calls: [["read", { file: taken++ }]] } : "Done.";
  });
  const read = tool({
    name: "read",
    description: "Reads a file.",
    parameters: { type: "object", properties: { file: { type: "number" } } },
    readOnly: true,
    run: ({ file }) => `A line of the file ${file}.\n`.repeat(RESULT_BYTES).slice(0, RESULT_BYTES),
  });
  await using troupe = await createTroupe({
    plugins: [model],
    providers: { scripted: { windows: { model: WINDOW } } },
    limits: { maxSteps: steps + 1 },
  });
  const reader = troupe.agent({
    name: "reader",
    model: model.model,
    tools: [read],
    maxIterations: steps + 1,
  });
  const { cpuMs } = await timed(() => troupe.run(reader, "Read every file.").text());
  verify("The count of steps", taken, steps);

  const task = `${counted(steps)} steps with 30 KB results on a 32K window`;
  const share = 100 * unchangedShare(model.requests);
  return [
    atMost(0, { name: `${task}: requests that were refused`, value: refused, unit: "requests" }),
    {
      name: `${task}: input that is an unchanged prefix`,
      value: share,
      unit: "%",
      target: "≥ 70",
      met: share >= 70,
    },
    { name: `${task}: Troupe's own work`, value: cpuMs! / steps, unit: "CPU ms a step" },
  ];
}

/** The share of all input tokens that start a request as the one before it started. Summaries count as changed. */
function unchangedShare(requests: readonly ModelRequest[]): number {
  const textOf = ({ role, content, toolCalls }: Message): string =>
    JSON.stringify([role, content, toolCalls]);
  let [unchanged, all] = [0, 0];
  let before: ModelRequest | undefined;
  for (const request of requests) {
    const { system, tools, messages } = request;
    all += estimateInputTokens(request);
    if (!tools.length) continue;
    if (before?.system === system && JSON.stringify(before.tools) === JSON.stringify(tools)) {
      const earlier = before.messages.map(textOf);
      const changed = messages.findIndex((message, index) => textOf(message) !== earlier[index]);
      const rest = changed < 0 ? [] : messages.slice(changed);
      unchanged += estimateInputTokens(request) -
        rest.reduce((sum, each) => sum + estimateMessageTokens(each), 0);
    }
    before = request;
  }
  return unchanged / all;
}
