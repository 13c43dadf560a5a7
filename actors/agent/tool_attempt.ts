import { digest } from "../../core/util/digest.ts";
import type { Wait } from "../../core/data/result.ts";
import { type EffectLogic, fromEffect } from "../../core/engine/effect.ts";
import type { EntryData, Recorded } from "../../core/engine/entries.ts";
import type { Live } from "../../core/engine/request.ts";
import type { Compile } from "../compile.ts";
import { type Call, type CallResult, type Handoff, ran, stopped, transferred } from "./call_result.ts";
import { judge } from "./tool_gate.ts";
import { fingerprintOf, runTool, toolFailed, type ToolOutcome } from "./tool_run.ts";
import type { ToolBinding } from "./toolbox.ts";

type Attempted = ToolOutcome | EntryData<"approval.requested" | "handoff.started">;
type Resolved = EntryData<"approval.resolved">;

/** A call, with how far it has come. */
export interface Attempt extends Call {
  readonly compile: Compile;
  readonly offers: ReadonlyMap<string, ToolBinding>;
  /** Why it may not run, where the reply that it came in rules that out. */
  readonly refusal?: string;
  readonly wait?: Omit<Wait, "path">;
  readonly answer?: Resolved["data"];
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

export const askPerson: EffectLogic<Attempt, Recorded<Resolved>> = fromEffect(({ scope, wait }) => {
  const { id, tool } = wait!;
  return {
    scope,
    waitId: id,
    answered: ({ approved, reason = null, by = null }): Resolved => (
      { type: "approval.resolved", data: { id, tool, approved, reason, by } }
    ),
  };
});

async function tryCall(input: Attempt, live: Live): Promise<Attempted> {
  const { agent, call, scope, offers, refusal, wait, answer } = input;
  if (refusal) return toolFailed(call, refusal);
  if (answer && !answer.approved) return denied(input, answer.reason);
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

/** A call in doubt stays so when it is denied, or the model could run it again just by asking. */
function denied({ call, wait }: Attempt, reason: string | null): ToolOutcome {
  const why = reason ? ` Reason: ${reason}` : "";
  if (wait!.kind === "approval") {
    return toolFailed(call, `A person denied this call, and it did not run.${why}`);
  }
  const told = "This call was interrupted, and its outcome is unknown. A person chose not to run it again.";
  const { type, data } = toolFailed(call, told + why);
  return { type, data: { ...data, detail: { doubt: fingerprintOf(call) } } };
}
