import type { ComponentChildren, VNode } from "preact";
import type { RunStatus } from "../../../../mod.ts";
import { Icon } from "./icon.tsx";

export function Status({ status }: { status: RunStatus }): VNode {
  return (
    <span class="status" data-status={status}>
      <Icon name={status} />
      {status}
    </span>
  );
}

export function Problem({ error }: { error?: { message: string } | null }): VNode | null {
  return error ? <p class="problem" role="alert">{error.message}</p> : null;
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
