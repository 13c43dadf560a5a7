import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { post, route } from "../api.ts";
import { useAction } from "../hooks.ts";
import type { WireWait } from "../wire.ts";
import { Fields } from "./fields.tsx";
import { Icon } from "./icon.tsx";
import { Problem } from "./notices.tsx";

export function Approval(props: { runId: string; wait: WireWait; children?: ComponentChildren }): VNode {
  const { runId, wait } = props;
  const [reason, setReason] = useState("");
  const [isAnswered, setAnswered] = useState(false);
  const { attempt, busy, error } = useAction();
  const isInDoubt = wait.kind === "in_doubt";

  function answer(approved: boolean, click: MouseEvent): void {
    // The second half of a double click may land on the next call, once this one has gone.
    if (click.detail > 1) return;
    attempt(async () => {
      const body = { approved, reason: reason.trim() || undefined, by: "studio" };
      await post(route`runs/${runId}/approvals/${wait.id}`, body);
      setAnswered(true);
    });
  }

  return (
    <section class="approval" aria-label={`Approval of ${wait.tool}`}>
      <h3>
        <Icon name="waiting" />
        <span>
          {wait.path.at(-1)} {isInDoubt ? "may have called" : "wants to call"} <code>{wait.tool}</code>
        </span>
      </h3>
      {isInDoubt && <p>The call started, and nobody knows how it ended. Check before you run it again.</p>}
      <Fields values={wait.arguments} />
      <fieldset disabled={busy || isAnswered}>
        <input
          aria-label="Reason"
          placeholder="Reason (optional)"
          value={reason}
          onInput={(event) => setReason(event.currentTarget.value)}
        />
        <button type="button" onClick={(click) => answer(false, click)}>Deny</button>
        <button type="button" class="primary" onClick={(click) => answer(true, click)}>
          {isInDoubt ? "Run again" : "Approve"}
        </button>
      </fieldset>
      <Problem error={error} />
      {props.children}
    </section>
  );
}
