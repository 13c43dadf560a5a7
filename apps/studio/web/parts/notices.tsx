import type { ComponentChildren, VNode } from "preact";
import type { RunInfo } from "../../../../mod.ts";
import { isUnconfirmed, statusIn } from "../api.ts";
import { stateOf } from "../run/feed.ts";
import { Icon } from "./icon.tsx";

export function Status({ status }: { status: string }): VNode {
  return (
    <span class="status" data-status={status}>
      <Icon name={status} />
      {status.replace("_", " ")}
    </span>
  );
}

/** A run that was undone has kept its status, which alone would read as if its work stood. */
export function RunStatusView({ run, status = stateOf(run) }: { run: RunInfo; status?: string }): VNode {
  return (
    <span class="tags" data-undone={Boolean(run.undone?.length)}>
      <Status status={status} />
      {Boolean(run.undone?.length) && <Status status="undone" />}
    </span>
  );
}

/** Why a change failed. One that got no reply may have been made all the same. */
export function Mishap({ error }: { error?: Error }): VNode | null {
  const doubt = isUnconfirmed(error)
    ? "\nIt may have been done all the same. Look before you try again."
    : "";
  return <Problem error={error && { message: error.message + doubt }} />;
}

export function Problem({ error }: { error?: { message: string } | null }): VNode | null {
  return error ? <p class="problem" role="alert">{error.message}</p> : null;
}

/** Why the server would not give a page its data. A lost connection or login has one notice for all pages. */
export function Refusal({ error }: { error?: Error }): VNode | null {
  return statusIn(error) === 0 || statusIn(error) === 401 ? null : <Problem error={error} />;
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
