import { estimateInputTokens, estimateTextTokens } from "../../core/team/models.ts";
import { createTroupe, type ModelRequest, tool } from "../../mod.ts";
import { scripted, type ScriptedTurn } from "../../testing/mod.ts";
import { counted, type Figure } from "../figure.ts";
import { timed, verify } from "../harness/cost.ts";
import { type Effort, scaled } from "../harness/effort.ts";
import { median } from "../harness/statistics.ts";
import { lookup, SYSTEM, TOOL } from "../task.ts";

/** One way to make the calls: the agent's tools, and its model's next turn after so many results. */
interface Way {
  readonly tools: readonly string[];
  turn(results: number): ScriptedTurn;
}

interface Sample {
  readonly cpuMs: number;
  readonly tokens: number;
}

const DONE: ScriptedTurn = { text: "Done." };

/**
 * The same calls, made by one script and by a model turn each. The model is scripted and in this process, so the
 * CPU is Troupe's own, without the requests that the turns would send. Tokens are estimated from the requests.
 */
export async function measure(effort: Effort): Promise<Figure[]> {
  const calls = scaled(100, effort);
  const code = `for (let item = 0; item < ${calls}; item++) await tools.${TOOL.name}({ item }); return "ok";`;
  const inScript: Way = {
    tools: [TOOL.name, "run_code"],
    turn: (results) => results ? DONE : { calls: [["run_code", { code }]] },
  };
  const inTurns: Way = {
    tools: [TOOL.name],
    turn: (item) => item < calls ? { calls: [[TOOL.name, { item }]] } : DONE,
  };

  await sample(inTurns, calls);
  const cold = await sample(inScript, calls);
  const [scripts, turns]: Sample[][] = [[], []];
  for (let round = 0; round < 3 * effort.rounds; round++) {
    scripts.push(await sample(inScript, calls));
    turns.push(await sample(inTurns, calls));
  }
  const compare = (key: keyof Sample, unit: string): Figure[] => {
    const [script, turn] = [scripts, turns].map((samples) => median(samples.map((each) => each[key])));
    return [
      { name: `One script of ${counted(calls)} calls`, value: script, unit },
      { name: `${counted(calls)} model turns of one call`, value: turn, unit },
      { name: `The script against the turns, in ${unit}`, value: script / turn, unit: "×" },
    ];
  };
  return [
    ...compare("tokens", "tokens"),
    ...compare("cpuMs", "CPU ms"),
    { name: "A process's first script, which loads QuickJS", value: cold.cpuMs, unit: "CPU ms" },
  ];
}

async function sample(way: Way, calls: number): Promise<Sample> {
  const turnAfter = ({ messages }: ModelRequest): ScriptedTurn =>
    way.turn(messages.filter(({ role }) => role === "tool").length);
  const model = scripted(turnAfter);
  let made = 0;
  const counting = tool({
    ...TOOL,
    readOnly: true,
    run: (args: { item: number }) => (made++, lookup(args)),
  });
  await using troupe = await createTroupe({
    plugins: [model, { name: "shop", tools: [counting] }],
    limits: { maxSteps: calls + 2 },
  });
  const clerk = troupe.agent({
    name: "clerk",
    model: model.model,
    systemPrompt: SYSTEM,
    tools: way.tools,
    maxIterations: calls + 2,
  });
  const { cpuMs } = await timed(() => troupe.run(clerk, "Look up each item.").text());
  verify("The count of calls", made, calls);
  const tokensOf = (request: ModelRequest): number =>
    estimateInputTokens(request) + estimateTextTokens(JSON.stringify(turnAfter(request)));
  return { cpuMs: cpuMs!, tokens: model.requests.reduce((total, request) => total + tokensOf(request), 0) };
}
