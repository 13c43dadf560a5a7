import type { VNode } from "preact";
import type { RunInfo } from "../../../../mod.ts";
import { withQuery } from "../address.ts";
import { reveal } from "../format.ts";

/** A run's user and labels, each a link to the runs that share it. */
export function Owner({ run: { userId, labels = {} } }: { run: Pick<RunInfo, "userId" | "labels"> }): VNode {
  const pairs = Object.entries(labels).map(([key, value]) => `${key}:${value}`);
  return (
    <>
      {userId !== null && (
        <a class="tag" title="User" href={withQuery("#/runs", { user_id: userId })}>{reveal(userId)}</a>
      )}
      {pairs.map((label) => (
        <a key={label} class="tag" title="Label" href={withQuery("#/runs", { label })}>{reveal(label)}</a>
      ))}
    </>
  );
}
