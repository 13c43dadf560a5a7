import type { VNode } from "preact";
import { withQuery } from "../api.ts";
import { reveal } from "../format.ts";
import type { WireRun } from "../wire.ts";

/** A run's user and labels, each a link to the runs that share it. */
export function Owner({ run: { user_id, labels = {} } }: { run: WireRun }): VNode {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}:${value}`);
  return (
    <>
      {user_id !== null && (
        <a class="tag" title="User" href={withQuery("#/runs", { user_id })}>{reveal(user_id)}</a>
      )}
      {pairs.map((label) => (
        <a key={label} class="tag" title="Label" href={withQuery("#/runs", { label })}>{reveal(label)}</a>
      ))}
    </>
  );
}
