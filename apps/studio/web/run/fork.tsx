import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { post, route, unsafeToolsAfter } from "../api.ts";
import { useAction, useLoaded } from "../hooks.ts";
import { Problem } from "../parts/notices.tsx";
import type { Span } from "./span.ts";

/** Asks first, since a fork starts at once and may call tools again. */
export function ForkDialog(props: { runId: string; span: Span; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { attempt, busy, error } = useAction();
  const at = props.span.seq! - 1;
  const tools = useLoaded(`${props.runId}@${at}`, () => unsafeToolsAfter(props.runId, at));
  useLayoutEffect(() => dialog.current!.showModal(), []);

  async function fork(): Promise<void> {
    const { run_id } = await post<{ run_id: string }>(route`runs/${props.runId}/fork`, { at });
    location.hash = route`#/runs/${run_id}`;
  }

  return (
    <dialog ref={dialog} aria-labelledby="fork-title" onClose={props.onClose}>
      <h2 id="fork-title">Fork from {props.span.name}</h2>
      <p>
        A new run keeps all that came before this point, and does the rest afresh. This run stays as it is.
      </p>
      {!!tools.value?.length && (
        <p class="caution">These tools are not idempotent, and may run again: {tools.value.join(", ")}.</p>
      )}
      <Problem error={error ?? tools.error} />
      <footer>
        <button type="button" onClick={() => dialog.current!.close()}>Back</button>
        <button type="button" class="primary" disabled={busy || !tools.value} onClick={() => attempt(fork)}>
          Fork
        </button>
      </footer>
    </dialog>
  );
}
