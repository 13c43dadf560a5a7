import type { ComponentChildren, VNode } from "preact";
import { statusIn } from "../api.ts";
import { Icon } from "./icon.tsx";

export function Status({ status }: { status: string }): VNode {
  return (
    <span class="status" data-status={status}>
      <Icon name={status} />
      {status.replace("_", " ")}
    </span>
  );
}

export function Problem({ error }: { error?: { message: string } | null }): VNode | null {
  return error ? <p class="problem" role="alert">{error.message}</p> : null;
}

/** Why the server would not give a page its data. A lost connection has one notice for all pages. */
export function Refusal({ error }: { error?: Error }): VNode | null {
  return statusIn(error) === 0 ? null : <Problem error={error} />;
}

export function Empty(props: { icon: string; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
    </div>
  );
}
