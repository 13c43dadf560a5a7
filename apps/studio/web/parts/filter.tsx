import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { addressWith } from "../address.ts";
import { dayOf } from "../format.ts";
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

/** The options of a filter that may be left at `any`. */
export function anyOf(any: string, values: Iterable<string>): [string, string][] {
  return [["", any], ...Array.from(values, (value): [string, string] => [value, value])];
}

export function SelectFilter(props: FilterProps & { options: [string, string][] }): VNode {
  const { query, name, label, options } = props;
  return (
    <label class="filter">
      {label}
      <Select
        label={label}
        value={query.get(name) ?? ""}
        options={options}
        onChange={(value) => apply(props, value)}
      />
    </label>
  );
}

/** It applies on Enter, or when it is left. `hint` shows the form that it takes, and without one it takes a date. */
export function TextFilter(props: FilterProps & { hint?: string }): VNode {
  const { query, name, label, hint } = props;
  const field = useRef<HTMLInputElement>(null);
  const value = query.get(name) ?? "";
  // Set by hand, as a refresh of the list must not wipe what is being typed.
  useLayoutEffect(() => void (field.current!.value === value || (field.current!.value = value)), [value]);
  const onChange = (): void => apply(props, field.current!.value);
  return (
    <label class="filter">
      {label}
      {hint
        ? <input ref={field} placeholder={hint} onChange={onChange} />
        : <input ref={field} type="date" max="9999-12-30" onChange={onChange} />}
    </label>
  );
}

export function UserFilter({ query }: { query: URLSearchParams }): VNode {
  return <TextFilter query={query} name="user_id" label="User" hint="The whole id" />;
}

export function LabelFilter({ query }: { query: URLSearchParams }): VNode {
  return <TextFilter query={query} name="label" label="Label" hint="tenant:acme" />;
}

/** Days are in UTC, as they are on the command line. */
export function DayFilters({ query }: { query: URLSearchParams }): VNode {
  return (
    <>
      <TextFilter query={query} name="from" label="First day (UTC)" />
      <TextFilter query={query} name="to" label="Last day (UTC)" />
    </>
  );
}

/** What the filters above ask for, as the server's lists take it. A day that is none is left for the server to refuse. */
export function filtersIn(
  query: URLSearchParams,
): Record<"userId" | "label" | "since" | "until", string | null> {
  const last = query.get("to");
  return {
    userId: query.get("user_id"),
    label: query.get("label"),
    since: query.get("from"),
    until: last && Date.parse(last) ? dayOf(last, 1) : last,
  };
}
