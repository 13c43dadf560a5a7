import type { ToolContext } from "../../core/contracts/tool.ts";
import { ConfigurationError, TroupeError } from "../../core/data/errors.ts";
import { textOf } from "../../core/data/message.ts";
import type { Answer, Wait } from "../../core/data/result.ts";
import type { EntryData, Recorded } from "../../core/engine/entries.ts";
import { fingerprintOf } from "../../core/engine/outcome.ts";
import type { Effect, Live, WaitEntry } from "../../core/engine/request.ts";
import type { AnsweredWait } from "../../core/engine/summary.ts";
import { unpackVariables } from "../../core/engine/variable_changes.ts";
import { answeredWaits } from "../../core/engine/waits.ts";
import { checkArguments } from "../../core/team/arguments.ts";
import { validate } from "../../core/team/schema.ts";
import type { Json, JsonObject } from "../../core/util/json.ts";
import { judge } from "./gate.ts";
import { reviewWait } from "./review.ts";
import { type Call, runTool, toolCompleted, toolFailed, type ToolOutcome, waitOn } from "./run_tool.ts";

type CallOutcome = ToolOutcome | EntryData<"handoff.started">;

/** One call as an effect. It is performed again after each of its waits, under the same key. */
export function callEffect(call: Call): Effect<CallOutcome> {
  return {
    perform: (live) => performCall(call, live),
    fingerprint: () => fingerprintOf(call.call.name, call.call.arguments),
    check: (wait, answer) => checkAnswer(call, wait, answer),
    review: (wait, key) => reviewWait(call, wait, key),
  };
}

export async function performCall(asked: Call, live: Live): Promise<CallOutcome | WaitEntry> {
  if (asked.refusal) return toolFailed(asked, asked.refusal);
  const answers = answeredWaits(asked.scope);
  const edited = answers.findLast(({ answer }) => answer.arguments)?.answer.arguments;
  const call = edited ? { ...asked, call: { ...asked.call, arguments: edited }, edited } : asked;
  const last = answers.at(-1);
  if (last && !last.answer.approved) return denied(call, last);
  if (last?.wait.kind === "in_doubt" && last.answer.value !== undefined) {
    return toolCompleted(call, last.answer.value, {
      doubt: fingerprintOf(call.call.name, call.call.arguments),
      keepsValue: true,
    });
  }

  const verdict = await judge(call, answers.some(({ wait }) => wait.kind !== "question"), live);
  if (verdict.is === "refused") return toolFailed(call, verdict.why);
  if (verdict.is === "held") return waitOn(call, verdict.wait);
  const { handoff } = verdict.binding;
  if (!handoff) {
    return await runTool(
      call,
      verdict,
      live,
      verdict.tool.callsTools && ((context) => innerTools(call, context, live)),
    );
  }
  const { to, transfer } = handoff;
  const query = transfer ? "" : String(call.call.arguments.query);
  const detail = { reports: true, ...edited && { edited: query } } as const;
  return {
    type: "handoff.started",
    data: { from: call.prepared.agent.name, to: to.name, query, transfer, detail },
  };
}

/** A call in doubt stays so when it is denied, or the model could run it again just by asking. */
function denied(call: Call, { wait, answer: { reason, expired } }: AnsweredWait): ToolOutcome {
  const why = reason ? ` Reason: ${reason}` : "";
  if (wait.kind === "question") return toolFailed(call, `The question was not answered.${why}`);
  if (wait.kind === "approval") {
    return toolFailed(
      call,
      `${expired ? "This call was denied" : "A person denied this call"}, and it did not run.${why}`,
    );
  }
  const told = "This call was interrupted, and its outcome is unknown. A person chose not to run it again.";
  return toolFailed(call, told + why, { doubt: fingerprintOf(call.call.name, call.call.arguments) });
}

/** `wait` may be that of a call which this one makes in its turn. */
async function checkAnswer(
  { prepared }: Call,
  wait: Wait,
  { approved, value, arguments: args }: Answer,
): Promise<void> {
  if (!approved) return;
  if (wait.kind === "question") {
    const problem = wait.schema && (await validate(wait.schema, value)).problem;
    if (problem !== undefined) {
      throw new ConfigurationError(`The answer does not fit the question. ${problem}`);
    }
    return;
  }
  if (value !== undefined) return;
  const binding = prepared.bindings.get(wait.tool);
  if (!binding) {
    throw new ConfigurationError(
      `"${prepared.agent.name}" does not have the tool "${wait.tool}" here. Give it that tool, or deny the call.`,
    );
  }
  if (!args) return;
  const tool = await binding.load(() => new AbortController().signal);
  const { problem } = await checkArguments(tool.parameters ?? binding.spec.parameters, structuredClone(args));
  if (problem !== undefined) {
    throw new ConfigurationError(`The arguments of ${wait.tool} are wrong. ${problem}`);
  }
}

/**
 * The agent's other tools, for a tool that calls them. That tool starts over after a wait or a crash, so its calls
 * are keyed by their order, and one that ended before gets its recorded result.
 */
function innerTools(outer: Call, context: ToolContext, live: Live): NonNullable<ToolContext["tools"]> {
  const { prepared, scope: { run, key }, state } = outer;
  const specs = [...prepared.bindings.values()].filter(({ direct }) => direct).map(({ spec }) => spec);
  const recorded = outcomesUnder(outer);
  let count = 0;

  function ask(call: Call): Promise<Recorded<ToolOutcome>> {
    return new Promise((resolve, reject) => {
      const request = call.scope.ask({ ...callEffect(call), outer: key }, (outcome) => {
        if (outcome instanceof TroupeError) reject(outcome);
        else resolve(outcome as Recorded<ToolOutcome>);
      });
      live.onAbort(() => run.dispatcher.withdraw(request));
    });
  }

  async function call(name: string, args: JsonObject): Promise<Json> {
    const scope = outer.scope.at(`${key}:call#${count}`);
    const asked = { id: `${outer.call.id}.${count++}`, name, arguments: args };
    const refusal = !specs.some((spec) => spec.name === name)
      ? `There is no tool "${name}" that can be called from here.`
      : run.secrets.redactJson(args) !== args
      ? "The arguments held a credential, so this call did not run."
      : undefined;
    const { type, data } = recorded.get(scope.key) ??
      await ask({ prepared, state, scope, call: asked, refusal, inner: true });
    if (data.tool !== name) throw new Error(`This call was to ${data.tool} before, and is now to ${name}.`);
    const variables = data.detail && unpackVariables(state.variables, data.detail);
    for (const [variable, value] of Object.entries(variables ?? {})) context.setVariable(variable, value);
    if (type === "tool.failed") throw new Error(data.error.message);
    const { value, rest } = data.detail ?? {};
    const text = textOf(data.content);
    return value?.result !== undefined ? value.result : rest ? text.slice(0, rest.offset) + rest.text : text;
  }

  return { specs, startedAt: Date.parse(state.updatedAt), call };
}

/** The recorded outcomes of the calls that were made inside an effect, by key. */
export function outcomesUnder(
  { scope: { run, key } }: Pick<Call, "scope">,
): Map<string, Recorded<ToolOutcome>> {
  const outcomes = (run.journal.entries as Recorded[]).filter((entry): entry is Recorded<ToolOutcome> =>
    (entry.type === "tool.completed" || entry.type === "tool.failed") && entry.key.startsWith(`${key}:`)
  );
  return new Map(outcomes.map((entry) => [entry.key, entry]));
}
