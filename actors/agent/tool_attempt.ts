import { digest } from "../../core/digest.ts";
import type { Wait } from "../../core/result.ts";
import { type EffectLogic, fromEffect } from "../../core/run/effect.ts";
import type { Fact, Recorded } from "../../core/run/facts.ts";
import type { Live } from "../../core/run/request.ts";
import type { Compile } from "../compile.ts";
import { type Call, type CallResult, type Handoff, ran, stopped, transferred } from "./call_result.ts";
import { judge } from "./tool_gate.ts";
import { runTool, toolFailed, type ToolOutcome } from "./tool_run.ts";
import type { Offer } from "./toolbox.ts";

type Attempted = ToolOutcome | Fact<"approval.requested" | "handoff.started">;

/** A call, with how far it has come. */
export interface Attempt extends Call {
  readonly compile: Compile;
  readonly offers: ReadonlyMap<string, Offer>;
  /** Why it may not run, where the reply that it came in rules that out. */
  readonly refusal?: string;
  readonly wait?: Omit<Wait, "path">;
  readonly answer?: Fact<"approval.resolved">["data"];
  readonly handoff?: Handoff;
}

/** Takes a call as far as it can go without a person. Every attempt at one call has the call's key. */
export const attempt: EffectLogic<Attempt, CallResult | Attempt> = fromEffect(
  (input: Attempt) => ({ scope: input.scope, perform: (live) => tryCall(input, live) }),
  (outcome: Recorded<Attempted>, input): CallResult | Attempt => {
    if (outcome.type === "approval.requested") return { ...input, wait: outcome.data, answer: undefined };
    if (outcome.type !== "handoff.started") return ran(input, outcome);
    return outcome.data.transfer ? transferred(input, outcome) : { ...input, handoff: outcome };
  },
  stopped,
);

export function isResult(reached: CallResult | Attempt): reached is CallResult {
  return "message" in reached;
}

export const askPerson: EffectLogic<Attempt, Recorded<Fact<"approval.resolved">>> = fromEffect((
  { scope, wait },
) => ({
  scope,
  waitId: wait!.id,
  answered: ({ approved, reason = null, by = null }): Fact<"approval.resolved"> => (
    { type: "approval.resolved", data: { id: wait!.id, tool: wait!.tool, approved, reason, by } }
  ),
}));

async function tryCall(input: Attempt, live: Live): Promise<Attempted> {
  const { agent, call, scope, offers, refusal, wait, answer } = input;
  if (refusal) return toolFailed(call, refusal);
  if (answer && !answer.approved) {
    const what = wait?.kind === "in_doubt"
      ? "This call was interrupted, and its outcome is unknown. A person chose not to run it again."
      : "A person denied this call, and it did not run.";
    return toolFailed(call, answer.reason ? `${what} Reason: ${answer.reason}` : what);
  }
  const verdict = await judge(input, offers, answer && wait?.kind, live);
  if (verdict.is === "refused") return toolFailed(call, verdict.why);
  if (verdict.is === "held") {
    // The id covers the arguments and the wait before, so an answer fits this question and no other.
    const id = digest(JSON.stringify([scope.key, call.name, call.arguments, wait?.id]));
    return {
      type: "approval.requested",
      data: { id, kind: verdict.kind, tool: call.name, arguments: call.arguments },
    };
  }
  const { handoff } = verdict.offer;
  if (!handoff) return await runTool(input, verdict.tool, verdict.args, live);
  const query = handoff.transfer ? "" : String(call.arguments.query);
  return {
    type: "handoff.started",
    data: { from: agent.name, to: handoff.to.name, query, transfer: handoff.transfer },
  };
}
