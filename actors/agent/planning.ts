import { DEFAULTS } from "../../core/team/defaults.ts";
import { digest } from "../../core/util/digest.ts";
import { isRecord, type Json, type JsonObject } from "../../core/util/json.ts";
import { type EffectLogic, fromEffect } from "../../core/engine/effect.ts";
import type { Recorded } from "../../core/engine/entries.ts";
import { toText } from "../../core/team/template.ts";
import { paragraphs } from "./prepare.ts";
import { said } from "./conversation.ts";
import { askModel, modelsOf, type Replied } from "./model_call.ts";
import type { Turn } from "./think.ts";

/** A Tree-of-Thought search, which follows the best branch down. */
export interface Search extends Turn {
  /** The levels that are done. */
  readonly level: number;
  /** The candidates at this level. */
  readonly branches: readonly string[];
}

const LIST_MARK = /^\s*(?:(?:plan\s+)?\d+[.):]|[-*•])\s+/i;
const PLAN_NUMBER = /plan\s*\d+/i;
const NUMBER = /\d+(?:\.\d+)?/;

export function depthOf({ agent }: Search): number {
  return agent.planning ? agent.planning.depth ?? DEFAULTS.planning.depth : 0;
}

function breadthOf({ agent }: Search): number {
  return agent.planning?.breadth ?? DEFAULTS.planning.breadth;
}

export const propose: EffectLogic<Search, string[]> = planningCall(
  (search) =>
    paragraphs(
      search.plan && `The best plan so far:\n${search.plan}`,
      `Do not do the task yet. Propose ${breadthOf(search)} different ` +
        `${search.plan ? "ways to expand that plan into a fuller one" : "plans for it"}. ` +
        "Reply with a JSON array of strings, one whole plan in each.",
    ),
  (text, search) => readList(text).map(toText).filter((plan) => plan.trim()).slice(0, breadthOf(search)),
);

/** Gives the best of the branches. Where the scores cannot be read, that is the first. */
export const score: EffectLogic<Search, string | undefined> = planningCall<string | undefined>(
  ({ branches }) =>
    paragraphs(
      ...branches.map((branch, index) => `Plan ${index + 1}:\n${branch}`),
      "Do not do the task yet. Score each plan from 0 to 10 for how well it would do the task. " +
        "Reply with a JSON array of numbers, in the plans' order.",
    ),
  (text, { branches, plan }) => {
    const scores = readList(text).slice(0, branches.length).map(scoreIn);
    return branches[Math.max(0, scores.indexOf(Math.max(...scores)))] ?? plan;
  },
);

function planningCall<Output>(
  question: (search: Search) => string,
  read: (text: string, search: Search) => Output,
): EffectLogic<Search, Output> {
  return fromEffect((search: Search) => {
    const { agent, prepared, state } = search;
    const scope = search.scope.next("plan");
    return {
      scope,
      hash: () => `${prepared.hash(state)} question=${digest(question(search))}`,
      perform(live): Promise<Replied> {
        const models = modelsOf({ ...agent, model: agent.planning?.model ?? agent.model }, scope.run);
        const messages = [...prepared.conversation(state).messages, said(question(search))];
        const toolChoice = prepared.tools.length ? "none" as const : undefined;
        const prompt = { system: prepared.system, messages, tools: prepared.tools, toolChoice };
        return askModel({ scope, models, purpose: "plan", prompt }, live);
      },
    };
  }, ({ data }: Recorded<Replied>, search) => read(data.text, search));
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
