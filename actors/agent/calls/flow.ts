// The two rules on untrusted text. Once a conversation holds some, a call that acts waits for approval. Once it holds
// private text too, so does a call that sends.

import type { Marking } from "../../../core/contracts/action.ts";
import type { Tool } from "../../../core/contracts/tool.ts";
import { type Flow, INPUT, type Marks, NO_MARKS } from "../../../core/data/marks.ts";
import { type Content, partsOf, textOf } from "../../../core/data/message.ts";
import { type State, withMarks } from "../../../core/data/state.ts";
import type { RunContext, Scope } from "../../../core/engine/scope.ts";
import type { CallResult, Recorded } from "../../../core/journal/entries.ts";
import { valueIn } from "../../../core/journal/later.ts";
import { ACCEPT_NAMES, parseExpression } from "../../../core/team/expression.ts";
import { reachable } from "../../../core/team/links.ts";
import { markPoliciesOn, marksOfTool, sends } from "../../../core/team/sources.ts";
import { toText } from "../../../core/team/template.ts";
import { acts, actsUnasked } from "../../analysis/acting.ts";
import { Flows } from "../../analysis/flows.ts";
import { isTurn } from "../window/conversation.ts";
import type { ToolBinding } from "./toolbox.ts";
import type { Call, Parsed } from "./types.ts";

/** The untrusted text that holds a call, if any. A call that a function makes is its programmer's choice. */
export function flowInto(call: Call, binding: ToolBinding, tool: Tool, args: Parsed): Flow | undefined {
  const { scope: { run: { team } }, state: { marks: { untrusted, private: hidden = [] } } } = call;
  if (!untrusted || call.throws) return undefined;
  const callee = binding.handoff?.to ?? binding.starts;
  const isHeld = callee ? actsUnasked(team, callee) : acts(tool) || (hidden.length > 0 && sends(team, tool));
  return isHeld && !accepts(call, tool, args) ? { untrusted, private: hidden } : undefined;
}

/** Where a call's result comes from. `loaded` is its tool, where a server has been asked for that. */
export function marksOfCall({ prepared, scope, call }: Call, loaded?: Tool): Marks {
  const binding = prepared.bindings.get(call.name);
  if (!binding) return NO_MARKS;
  const { untrusted, private: isPrivate } = loaded ?? binding.known ?? {};
  return marksOfTool(scope.run.team, { name: call.name, untrusted, private: isPrivate });
}

/** The State in which a script or an adapter goes on after one of its calls. `outer` is its own scope. */
export function afterInnerCall(outer: Scope, state: State, marks: Marks): State {
  const marked = withMarks(state, marks);
  if (marked !== state) outer.mark(marks);
  return marked;
}

/** Whatever cannot be decided counts as a no. */
function accepts(call: Call, tool: Tool, args: Parsed): boolean {
  const { scope: { run }, state } = call;
  const input = state.marks.untrusted!.includes(INPUT) ? "" : writtenByUser(run);
  const rules = markPoliciesOn(run.team, tool.name).map(({ acceptsUntrusted }) => acceptsUntrusted);
  return [...rules, !rules.includes(false) && tool.acceptsUntrusted].some((rule) => {
    try {
      if (typeof rule === "function") return rule(args.value, { input, results: resultsOf(call) }) === true;
      const names = { args: args.json, input, vars: state.variables, labels: state.labels };
      return (typeof rule === "string" ? parseExpression(rule, ACCEPT_NAMES)(names) : rule) === true;
    } catch {
      return false;
    }
  });
}

/** The run's message without its attachments, and the messages that it was sent since. */
function writtenByUser({ input: { message, messages, marks, parent }, journal }: RunContext): string {
  if (parent) return "";
  const latest = marks?.untrusted ? undefined : messages?.findLast(isTurn)?.content;
  const sent = journal.projection.received.values();
  return [message.length ? message : latest ?? "", ...sent].map(typedIn).join("\n");
}

/** Attachments follow the words, except where a chat puts its files first. */
function typedIn(content: Content): string {
  return textOf(partsOf(content).filter((part) => part.type === "text" && !part.attached).slice(0, 1));
}

/** What a call's tool has given in this run, scripts included, and in the earlier turns that are in view. */
function resultsOf({ scope, state, call: { name } }: Call): string[] {
  const recorded = (scope.run.journal.entries as Recorded[]).flatMap(({ type, data }) =>
    type === "action.completed" && data.kind === "tool" && data.name === name
      ? [toText(valueIn(data.result as CallResult))]
      : []
  );
  const inView = state.messages.filter(({ toolName, isError }) => toolName === name && !isError);
  return [...recorded, ...inView.map(({ content }) => textOf(content))];
}

/** The `mark` of a tool or a capability. */
export function markerFor(scope: Scope): NonNullable<Marking["mark"]> {
  const { run: { team }, step } = scope;
  return (marks) => {
    if (marks !== "unknown") return scope.mark(marks);
    const { definition } = step.visit!;
    scope.mark({
      untrusted: new Flows(team, reachable(team, [definition, ...team.definitions()])).reaching(definition),
    });
  };
}
