import { StoreError } from "../../core/data/errors.ts";
import { INPUT } from "../../core/data/marks.ts";
import { type Message, textOf } from "../../core/data/message.ts";
import type { History } from "../../core/engine/initial_state.ts";
import { interruptedActions } from "../../core/engine/waits.ts";
import type { CallResult, Recorded } from "../../core/journal/entries.ts";
import { SESSION_KEY, stepKeyOf } from "../../core/journal/keys.ts";
import { Projection } from "../../core/journal/projection.ts";
import { memoriesIn } from "../../plugins/memory/block.ts";
import type { UntrustedText, WaitContext } from "../api/runs.ts";
import type { Runner } from "../driver/runner.ts";
import { entriesOf, stepInputsAt } from "./inspect.ts";

export async function contextOfWait(runner: Runner, runId: string, waitId: string): Promise<WaitContext> {
  const entries = await entriesOf(runner, runId);
  const projection = new Projection(runId, entries);
  const open = [...projection.waits.values(), ...interruptedActions(projection)]
    .find(({ wait }) => wait.id === waitId);
  if (!open) throw new StoreError(`The run "${runId}" has no open wait "${waitId}".`, { code: "not_found" });
  const { wait, key, seq } = open;
  const before = entries.slice(0, seq);
  const sources = wait.flow?.untrusted ?? [];
  const marked = new Set(
    before.filter(({ type, data }) =>
      type === "effect.marked" && data.untrusted?.some((name) => sources.includes(name))
    )
      .map(({ key }) => key),
  );
  const untrusted = before.flatMap((entry) => [
    ...textsIn(entry, projection).filter(({ source, text }) => sources.includes(source) && text),
    ...marked.has(entry.key) ? recalledIn(entry) : [],
  ]);
  const start = !wait.callId &&
    before.findLast((entry) => entry.type === "step.started" && entry.key === stepKeyOf(key));
  return { ...start && { step: await stepInputsAt(runner, runId, start.seq) }, untrusted };
}

/** The text that an entry brought into the run, under the name that a flow would give it. */
function textsIn({ type, data, key }: Recorded, { actions }: Projection): UntrustedText[] {
  if (type === "run.started") {
    const { messages = [], message, variables } = data.detail!;
    const given = [textOf(message), Object.keys(variables).length ? JSON.stringify(variables) : ""];
    return [...messages.flatMap(textIn), ...given.map((text) => ({ source: INPUT, text }))];
  }
  if (type === "message.received") return [{ source: INPUT, text: textOf(data.message) }];
  // Of the pages that a hosted search has read, a vendor tells only what its reply cites.
  if (type === "model.completed") {
    return (data.citations ?? []).map(({ title, url, text }) => ({
      source: "web_search",
      text: [title, url, text].filter(Boolean).join("\n"),
    }));
  }
  if (type === "handoff.completed") return [{ source: data.to, text: data.content }];
  if (type === "action.completed" && data.kind === "tool") {
    const text = textOf((data.result as CallResult).content);
    return [{ source: data.name, arguments: actions.at(key)?.arguments, text }];
  }
  if (type !== "effect.completed" || key !== SESSION_KEY) return [];
  return (data.result as History).messages.flatMap(textIn);
}

/** A user's message with an agent's name is Troupe's own word to that agent. */
function textIn({ role, agent, toolName, content }: Message): UntrustedText[] {
  const source = role === "user" && !agent ? INPUT : toolName;
  return source ? [{ source, text: textOf(content) }] : [];
}

/** The memories that an agent was given as it started. The record does not say which of them is untrusted. */
function recalledIn({ type, data }: Recorded): UntrustedText[] {
  if (type !== "effect.completed") return [];
  const { instructions = [] } = Object(data.result) as { instructions?: string[] };
  return instructions.flatMap(memoriesIn).map((text) => ({ source: "memory", text }));
}
