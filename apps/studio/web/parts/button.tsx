import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon.tsx";

export interface ActionProps {
  icon?: string;
  title?: string;
  isPrimary?: boolean;
  isOff?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

/** A button that changes a run. When it is off, it keeps its place and the focus. */
export function Action({ icon, title, isPrimary, isOff, onPress, children }: ActionProps): VNode {
  return (
    <button
      type="button"
      data-acts
      class={isPrimary ? "primary" : undefined}
      title={title}
      aria-disabled={Boolean(isOff)}
      onClick={isOff ? undefined : onPress}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}
