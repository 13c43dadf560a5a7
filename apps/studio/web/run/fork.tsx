// deno-lint-ignore-file verbatim-module-syntax -- it misses that JSX calls h
/** @jsx h @jsxRuntime classic */
import { h, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { post, route } from "../api.ts";
import { useAction } from "../hooks.ts";
import { Problem } from "../parts/notices.tsx";
import type { Span } from "./span.ts";
import type { Trace } from "./trace.ts";

/** Asks first, since a fork starts at once and may call tools again. */
export function ForkDialog(props: { runId: string; trace: Trace; span: Span; onClose(): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { attempt, busy, error } = useAction();
  const at = props.span.seq! - 1;
  const tools = new Set(
    props.trace.events.flatMap((event) =>
      event.type === "tool.started" && event.seq > at ? [event.tool] : []
    ),
  );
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
      {tools.size > 0 && (
        <p class="caution">These tools ran after this point, and may run again: {[...tools].join(", ")}.</p>
      )}
      <Problem error={error} />
      <footer>
        <button type="button" onClick={() => dialog.current!.close()}>Back</button>
        <button type="button" class="primary" disabled={busy} onClick={() => attempt(fork)}>Fork</button>
      </footer>
    </dialog>
  );
}
