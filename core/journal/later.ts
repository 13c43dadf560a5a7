import { textOf } from "../data/message.ts";
import { START_PREFIX } from "../team/steps.ts";
import { type Json, toJson } from "../util/json.ts";
import { type ActionRecord, isFromSession } from "./actions.ts";
import type { CallResult, LaterAction } from "./entries.ts";
import type { Projection } from "./projection.ts";

/** What a run did, or may have done, that is not among what is `kept` of it. A run in its place asks before it does the same. */
export function laterActions(kept: Projection, source: Projection): LaterAction[] {
  const own = source.actions.all().filter(({ key, kind, safety, status, undoneBy, replacedBy }) =>
    kind !== "undo" && safety !== "readOnly" && status !== "not_done" && !undoneBy && !replacedBy &&
    kept.actions.at(key)?.status !== "done"
  );
  const later = own.filter((record) => !isFromSession(record)).map((record) => {
    const { key, kind, name, arguments: args, asked } = record;
    return {
      key,
      kind,
      name,
      arguments: args,
      asked,
      value: resultIn(record),
      ...name.startsWith(START_PREFIX) && { opaque: true },
    };
  });
  return toJson([...source.later, ...later], "what the source did") as unknown as LaterAction[];
}

/** What an action gave, in the form in which a person would give it as a value. */
function resultIn({ kind, status, result, value = null }: ActionRecord): Json {
  if (status !== "done" || result === undefined) return value;
  if (kind === "tool") return valueIn(result as CallResult);
  const { value: ofEffect, text, variables = {} } = result as {
    value?: Json;
    text?: string;
    variables?: Json;
  };
  return ofEffect !== undefined ? ofEffect : text ?? variables;
}

/** What a call gave, whole, as a script gets it. */
export function valueIn({ content, value, rest }: CallResult): Json {
  if (value?.result !== undefined) return value.result;
  return rest ? textOf(content).slice(0, rest.offset) + rest.text : textOf(content);
}
