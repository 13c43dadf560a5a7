import { failureOf, STOPS_THE_RUN, TroupeError } from "../../../core/data/errors.ts";
import type { Content, Message, ToolCall } from "../../../core/data/message.ts";
import { changedVariables, failed, type State, withMarks } from "../../../core/data/state.ts";
import { startOver } from "../../../core/engine/initial_state.ts";
import { describeAction } from "../../../core/journal/actions.ts";
import type { CallResult, EntryData, Recorded } from "../../../core/journal/entries.ts";
import { isInside } from "../../../core/journal/keys.ts";
import { Projection } from "../../../core/journal/projection.ts";
import { unpackVariables } from "../../../core/journal/variable_changes.ts";
import type { Definition } from "../../../core/team/definition.ts";
import { isVerdict } from "../../../core/team/verdict.ts";
import type { JsonObject } from "../../../core/util/json.ts";
import { type Children, scheduler } from "../../xstate/scheduler.ts";
import { within } from "../../xstate/step_logic.ts";
import type { AgentContext, Reply } from "../context.ts";
import { resultOf, type ToolOutcome } from "../model/held_messages.ts";
import { type PreparedAgent, preparedAgent } from "../prepare.ts";
import { isSteerable } from "../think.ts";
import { TRANSFER_KEY } from "../window/conversation.ts";
import { CUT_KEY, PINNED_KEY } from "../window/shorten.ts";
import { callEffect } from "./call.ts";
import type { Call } from "./types.ts";

type Handoff = Recorded<EntryData<"handoff.started">>;

/** What a call leaves for its agent. There is always a message, so the conversation stays usable. */
interface Answered {
  readonly message: Message;
  readonly variables?: JsonObject;
  /** The steps that a hand-off took. */
  readonly steps?: number;
  /** Set where the agent cannot go on. */
  readonly error?: TroupeError;
}

const FAILED = { isError: true };
const MOST_ACTIONS_TOLD = 50;

const NOT_RUN = {
  max_tokens: "Your reply was cut off by its token limit, so this call did not run. Make a shorter one.",
  refusal: "The reply was a refusal, so this call did not run.",
  redacted: "The arguments held a credential, so this call did not run. Make it without the credential.",
  secondTransfer: "Only a reply's first transfer counts.",
} as const;

const STOPPED_SHORT = {
  max_iterations: "it ran out of iterations",
  max_tokens: "it was cut off by its token limit",
  refusal: "its model refused",
} as const;

/** Runs the calls of an agent's latest reply at the same time, and ends with the State that has their results. */
export const runCalls: ReturnType<typeof scheduler<AgentContext>> = scheduler(
  ({ state: asked, reply }: AgentContext, children, step) => {
    // The model chose these calls with all that the agent had heard by now, and none of their results.
    const state = withMarks(asked, step.marks);
    const prepared = preparedAgent(step);
    const scopes = step.nextCalls(reply!.data.toolCalls.length);
    const calls = reply!.data.toolCalls.map((call, index): Call => (
      { prepared, state, call, scope: scopes[index], refusal: refusalOf(call, reply!, prepared) }
    ));
    const results: Answered[] = [];
    let waits = 0;
    let onlyWaits = false;

    function tellOfWaits(): void {
      if (onlyWaits === (waits > 0 && waits === children.running)) return;
      onlyWaits = !onlyWaits;
      children.tellParent(onlyWaits ? "calls.waiting" : "calls.resumed");
    }

    function onWait(waiting: boolean): void {
      waits += waiting ? 1 : -1;
      tellOfWaits();
    }

    for (const [position, call] of calls.entries()) {
      const finish = (result: Answered): void => {
        results[position] = result;
        if (waits) tellOfWaits();
      };
      children.ask(call.scope, { ...callEffect(call), onWait, steerable: isSteerable(step) }, (outcome) => {
        if (outcome instanceof TroupeError) finish(stopped(call, outcome));
        else if (outcome.type !== "handoff.started") finish(ran(call, outcome));
        else if (outcome.data.transfer) finish(transferred(call, outcome));
        else handOff(call, outcome, children, finish);
      });
    }
    // Results join the conversation in the order of the calls, however they came.
    return () => results.length ? withResults(state, results.filter(Boolean), calls[0]) : state;
  },
);

/** Why a call may not run, where the reply that it came in rules that out. */
function refusalOf(call: ToolCall, { data }: Reply, { bindings }: PreparedAgent): string | undefined {
  const { toolCalls, stopReason, detail } = data;
  const isTransfer = ({ name }: ToolCall): boolean | undefined => bindings.get(name)?.handoff?.transfer;
  if (stopReason !== "end_turn") return NOT_RUN[stopReason];
  if (detail?.invalid !== undefined) return detail.invalid;
  if (detail?.redacted?.includes(call.id)) return NOT_RUN.redacted;
  if (isTransfer(call) && call !== toolCalls.find(isTransfer)) return NOT_RUN.secondTransfer;
}

function withResults(state: State, results: readonly Answered[], { scope }: Call): State {
  const error = results.find((result) => result.error)?.error;
  const next = state.with({
    messages: [...state.messages, ...results.map(({ message }) => message)],
    variables: results.reduce(
      (all, { variables }) => variables ? { ...all, ...variables } : all,
      state.variables,
    ),
    stepCount: results.reduce((count, { steps = 0 }) => count + steps, state.stepCount),
  });
  return error ? failed(next, error, scope) : next;
}

function ran(call: Call, outcome: Recorded<ToolOutcome>): Answered {
  const { type, data, time } = outcome;
  const { rest, pinned } = type === "action.failed" ? {} as Partial<CallResult> : data.result;
  const marks = (rest || pinned) &&
    { metadata: { ...rest && { [CUT_KEY]: call.scope.run.id }, ...pinned && { [PINNED_KEY]: true } } };
  return {
    message: answer(call, resultOf(outcome), time, type === "action.failed" ? FAILED : marks),
    variables: data.result && unpackVariables(call.state, data.result),
  };
}

function stopped(call: Call, error: TroupeError): Answered {
  const { scope: { run, key }, state } = call;
  const { started, waiting } = run.journal.projection.effects.get(key) ?? {};
  const told = started || waiting?.wait.kind === "in_doubt"
    ? "The run was stopped during this call, so its outcome is unknown. " +
      "If it may have taken effect, it cannot be repeated until a person has looked into it."
    : "The run was stopped before this call ran.";
  return { message: answer(call, `Error: ${told}`, state.updatedAt, FAILED), error };
}

function transferred(call: Call, { data: { from, to }, time }: Handoff): Answered {
  call.scope.note({ type: "handoff.completed", data: { from, to, content: "", error: null } });
  return {
    message: answer(call, `${to} now has the conversation.`, time, { metadata: { [TRANSFER_KEY]: to } }),
  };
}

function handOff(
  call: Call,
  handoff: Handoff,
  children: Children,
  finish: (result: Answered) => void,
): void {
  const { prepared, scope, state } = call;
  const { to, query } = handoff.data;
  const definition = prepared.bindings.get(call.call.name)?.handoff?.to;
  const opening = startOver(state, scope.next("query"), query, handoff.time);
  children.spawn({
    id: to,
    logic: scope.run.compile(definition ? { definition } : to),
    input: within(scope, opening, {
      inherits: { depth: scope.inherited.depth + 1, tools: [], peers: [] },
      isolated: true,
    }),
    onDone(end: State): void {
      const callee = definition ? asVerdict(definition, state, end) ?? end : end;
      scope.hear(callee.marks);
      finish(returned(call, handoff, callee));
    },
  });
}

/** A callee's verdict without the untrusted text that it read, and without any words that it put around the JSON. */
function asVerdict(definition: Definition, caller: State, callee: State): State | undefined {
  const { output, marks } = callee;
  if (!marks.untrusted || !isVerdict(definition, callee)) return undefined;
  if (Object.values(changedVariables(caller, callee)).some((value) => value !== output)) return undefined;
  return callee.with({ content: JSON.stringify(output), marks: { private: marks.private } });
}

function returned(call: Call, { data: { from, to, detail } }: Handoff, callee: State): Answered {
  const { scope, state } = call;
  const { content, error, updatedAt, stepCount } = callee;
  scope.note({ type: "handoff.completed", data: { from, to, content, error: error && failureOf(error) } });
  const sofar = error?.code === "incomplete" && content ? `\nIt had said: ${content}` : "";
  const said = error ? `Error: ${to} failed. ${scope.run.secrets.redact(error.message)}${sofar}` : content;
  const told = [detail?.edited && `[A person changed your query to: ${JSON.stringify(detail.edited)}]`, said];
  if (detail?.reports) told.push(shortfallOf(to, callee, call));
  return {
    message: answer(call, told.filter(Boolean).join("\n\n"), updatedAt, error ? FAILED : undefined),
    variables: changedVariables(state, callee),
    steps: stepCount,
    // Any other failure is for the caller's model to deal with.
    error: error && STOPS_THE_RUN.includes(error.code) ? error : undefined,
  };
}

/** Where a callee gave no whole answer, says so, and what it did, so that its caller does not have that done again. */
function shortfallOf(
  name: string,
  { content, error, stopReason }: State,
  { scope }: Call,
): string | undefined {
  if (!error && stopReason === "end_turn" && content.trim()) return undefined;
  const why = stopReason === "end_turn"
    ? `${name} gave an empty answer.`
    : `${name} did not finish: ${STOPPED_SHORT[stopReason]}.`;
  // A replay has the whole journal, with what was settled, undone or repeated from outside once the callee had ended.
  const { id, journal: { entries } } = scope.run;
  const isUndoFromOutside = (key: string): boolean => {
    const plan = entries[Number(/:undo#(\d+)$/.exec(key)?.[1]) - 1];
    return plan?.type === "undo.started" && !isInside(plan.key, scope.key);
  };
  const own = entries.filter(({ type, key }) =>
    type === "run.resumed" || (isInside(key, scope.key) && !isUndoFromOutside(key))
  );
  const actions = new Projection(id, own).actions.standingUnder(scope.key);
  const listed = actions.slice(-MOST_ACTIONS_TOLD).map(describeAction);
  const done = listed.length ? [`It had already acted, so do not have these done again:`, ...listed] : [];
  const lines = [...error ? [] : [why], ...done];
  return lines.length ? `[${lines.join("\n")}]` : undefined;
}

function answer(
  { prepared, call, scope }: Call,
  content: Content,
  timestamp: string,
  rest?: Partial<Message>,
): Message {
  const agent = prepared.agent.name;
  return scope.message({
    role: "tool",
    content,
    timestamp,
    agent,
    toolCallId: call.id,
    toolName: call.name,
    ...rest,
  });
}
