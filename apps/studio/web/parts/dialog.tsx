import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../hooks.ts";
import { Action } from "./button.tsx";
import { Mishap } from "./notices.tsx";

export interface DialogProps {
  title: string;
  /** What each button does, by its words. The last is the main one. A failure keeps the dialog open. */
  actions: Record<string, () => unknown>;
  isLoading?: boolean;
  /** Another dialog takes its place once a button has done its work. */
  staysOpen?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

export function Dialog({ title, actions, isLoading, staysOpen, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const { attempt, busy, error } = useAction();
  const close = (): void => dialog.current?.close();
  useLayoutEffect(() => dialog.current!.showModal(), []);
  const buttons = Object.entries(actions).map(([label, work], index, all) => (
    <Action
      key={label}
      isPrimary={index === all.length - 1}
      isOff={busy || isLoading}
      onPress={() =>
        attempt(async () => {
          await work();
          if (!staysOpen) close();
        })}
    >
      {label}
    </Action>
  ));
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <h2>{title}</h2>
      {children}
      <footer>
        <button type="button" onClick={close}>{buttons.length ? "Back" : "Close"}</button>
        {buttons}
      </footer>
      <Mishap error={error} />
    </dialog>
  );
}
