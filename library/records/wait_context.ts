import { StoreError } from "../../core/data/errors.ts";
import { textOf } from "../../core/data/message.ts";
import type { History } from "../../core/engine/initial_state.ts";
import { interruptedActions } from "../../core/engine/waits.ts";
import type { CallResult, Recorded } from "../../core/journal/entries.ts";
import { SESSION_KEY, stepKeyOf } from "../../core/journal/keys.ts";
import { Projection } from "../../core/journal/projection.ts";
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
  const untrusted = before.flatMap((entry) => textsIn(entry, projection))
    .filter(({ source }) => sources.includes(source));
  const start = !wait.callId &&
    before.findLast((entry) => entry.type === "step.started" && entry.key === stepKeyOf(key));
  return { ...start && { step: await stepInputsAt(runner, runId, start.seq) }, untrusted };
}

/** The text that an entry brought into the run, under the name that a flow would give it. */
function textsIn({ type, data, key }: Recorded, { actions }: Projection): UntrustedText[] {
  if (type === "run.started") return [{ source: "input", text: textOf(data.detail!.message) }];
  if (type === "handoff.completed") return [{ source: data.to, text: data.content }];
  if (type === "action.completed" && data.kind === "tool") {
    const text = textOf((data.result as CallResult).content);
    return [{ source: data.name, arguments: actions.at(key)?.arguments, text }];
  }
  if (type !== "effect.completed" || key !== SESSION_KEY) return [];
  return (data.result as History).messages.flatMap(({ toolName: source, content }) =>
    source ? [{ source, text: textOf(content) }] : []
  );
}
