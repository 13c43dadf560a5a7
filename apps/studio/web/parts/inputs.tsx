import type { VNode } from "preact";

interface TextProps {
  label: string;
  placeholder?: string;
  value: string;
  onChange(value: string): void;
}

export function TextField({ label, onChange, onEnter, ...rest }: TextProps & { onEnter?(): void }): VNode {
  return (
    <input
      {...rest}
      aria-label={label}
      onInput={(event) => onChange(event.currentTarget.value)}
      onKeyDown={(event) => event.key === "Enter" && !event.isComposing && onEnter?.()}
    />
  );
}

export function TextArea({ label, onChange, ...rest }: TextProps & { rows?: number }): VNode {
  return (
    <textarea
      {...rest}
      class="code"
      aria-label={label}
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

/** `options` has the words for each value. */
export function Select(
  { label, value, options, onChange }: TextProps & { options: [string, string][] },
): VNode {
  const isListed = options.some(([each]) => each === value);
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([each, words]) => <option key={each} value={each}>{words}</option>)}
      {!isListed && <option>{value}</option>}
    </select>
  );
}
