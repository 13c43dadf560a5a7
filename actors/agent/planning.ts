import type { Abort, WaitEntry } from "../../core/engine/request.ts";
import { DEFAULTS } from "../../core/team/defaults.ts";
import { toText } from "../../core/team/template.ts";
import { digest } from "../../core/util/digest.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../xstate/effect_logic.ts";
import type { AgentContext, Reply, Update } from "./context.ts";
import { askModel, modelsOf } from "./model/model_call.ts";
import { paragraphs, preparedAgent } from "./prepare.ts";
import { said } from "./window/conversation.ts";

const LIST_MARK = /^\s*(?:(?:plan\s+)?\d+[.):]|[-*•])\s+/i;
const PLAN_NUMBER = /plan\s*\d+/i;
const NUMBER = /\d+(?:\.\d+)?/;

/** One level of a Tree-of-Thought search, which follows the best branch down. */
export const proposePlans: EffectLogic<AgentContext, Update> = planningCall(
  ({ plan }, breadth) =>
    paragraphs(
      plan && `The best plan so far:\n${plan}`,
      `Do not do the task yet. Propose ${breadth} different ` +
        `${plan ? "ways to expand that plan into a fuller one" : "plans for it"}. ` +
        "Reply with a JSON array of strings, one whole plan in each.",
    ),
  (text, _context, breadth) => ({
    branches: readList(text).map(toText).filter((plan) => plan.trim()).slice(0, breadth),
  }),
);

/** Keeps the best of the branches. Where the scores cannot be read, that is the first. */
export const scorePlans: EffectLogic<AgentContext, Update> = planningCall(
  ({ branches }) =>
    paragraphs(
      ...branches.map((branch, index) => `Plan ${index + 1}:\n${branch}`),
      "Do not do the task yet. Score each plan from 0 to 10 for how well it would do the task. " +
        "Reply with a JSON array of numbers, in the plans' order.",
    ),
  (text, { branches, plan, level }) => {
    const scores = readList(text).slice(0, branches.length).map(scoreIn);
    return { plan: branches[Math.max(0, scores.indexOf(Math.max(...scores)))] ?? plan, level: level + 1 };
  },
);

function planningCall(
  questionOf: (context: AgentContext, breadth: number) => string,
  read: (text: string, context: AgentContext, breadth: number) => Partial<AgentContext>,
): EffectLogic<AgentContext, Update> {
  return fromEffect<AgentContext, Reply, Update>("plan", (context, step) => {
    // All of the planning counts as part of the first reply.
    if (!context.stepTaken) step.inherited.steps.take();
    const scope = step.next("plan");
    const prepared = preparedAgent(step);
    const { agent, system } = prepared;
    const breadth = agent.planning?.breadth ?? DEFAULTS.planning.breadth;
    const question = questionOf(context, breadth);
    const withQuestion = (hash: string): string => `${hash} question=${digest(question)}`;

    function perform(abort: Abort): Promise<Reply | WaitEntry> {
      const models = modelsOf({ ...agent, model: agent.planning?.model ?? agent.model }, step.run);
      const { tools } = prepared.offer(context.state);
      const messages = [...prepared.conversation(context.state).messages, said(question)];
      const prompt = { system, messages, tools, toolChoice: tools.length ? "none" as const : undefined };
      return askModel({ scope, models, purpose: "plan", prompt }, abort);
    }

    return {
      scope,
      effect: {
        perform,
        hash: () => withQuestion(prepared.hash(context.state)),
      },
      conclude: ({ data }) => ({ changes: { ...read(data.text, context, breadth), stepTaken: true } }),
    };
  });
}

/** Asked for numbers, models also write `{"plan": 1, "score": 7}` and `Plan 1: 7/10`. */
function scoreIn(item: Json): number {
  if (!isRecord(item)) return Number(toText(item).replace(PLAN_NUMBER, "").match(NUMBER)?.[0] ?? 0);
  const members = Object.entries(item as JsonObject);
  const scored = members.find(([key]) => /score|rating/i.test(key)) ??
    members.findLast(([, value]) => typeof value === "number");
  return scored ? scoreIn(scored[1]) : 0;
}

/** A JSON array if there is one, else the items of a written list, else the text as the only item. */
function readList(text: string): Json[] {
  try {
    return JSON.parse(text.slice(text.indexOf("["), text.lastIndexOf("]") + 1));
  } catch {
    const items = text.split("\n").filter((line) => LIST_MARK.test(line));
    return items.length ? items.map((line) => line.replace(LIST_MARK, "")) : [text];
  }
}
