import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { addressWith } from "../address.ts";
import { Select } from "./inputs.tsx";

interface FilterProps {
  query: URLSearchParams;
  /** The parameter of the address that it sets. */
  name: string;
  label: string;
}

function apply({ query, name }: FilterProps, value: string): void {
  location.hash = addressWith(query, { [name]: value.trim(), after: "" });
}

export function SelectFilter(props: FilterProps & { options: [string, string][] }): VNode {
  const { query, name, label, options } = props;
  return (
    <Select
      label={label}
      value={query.get(name) ?? ""}
      options={options}
      onChange={(value) => apply(props, value)}
    />
  );
}

/** It applies on Enter, or when it is left. */
export function TextFilter(props: FilterProps & { placeholder?: string; isDate?: boolean }): VNode {
  const { query, name, label, placeholder = label, isDate } = props;
  const field = useRef<HTMLInputElement>(null);
  const value = query.get(name) ?? "";
  // Set by hand, as a refresh of the list must not wipe what is being typed.
  useLayoutEffect(() => void (field.current!.value = value), [value]);
  const onChange = (): void => apply(props, field.current!.value);
  return isDate
    ? (
      <label class="quiet">
        {label} <input ref={field} type="date" onChange={onChange} />
      </label>
    )
    : <input ref={field} aria-label={label} placeholder={placeholder} onChange={onChange} />;
}
