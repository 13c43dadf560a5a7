import type { ComponentChildren, VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { JsonObject } from "../../../../mod.ts";
import { reveal, textOfJson } from "../format.ts";
import { Action } from "../parts/button.tsx";
import { type Field, fieldOf, valueOf, wordsOf } from "./form_fields.ts";

interface FormProps {
  schema: JsonObject;
  /** What the whole value is called. */
  label: string;
  /** The words of the button that sends it. */
  verb: string;
  isOff: boolean;
  /** `read` throws where a field cannot be read. */
  onSubmit(read: () => unknown): void;
  /** More buttons. */
  children?: ComponentChildren;
}

/** Asks for a value that fits a JSON Schema. */
export function SchemaForm({ schema, label, verb, isOff, onSubmit, children }: FormProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  const field = useMemo(() => fieldOf(schema, label), []);
  function submit(): void {
    if (!isOff && form.current!.reportValidity()) onSubmit(() => valueOf(field, new FormData(form.current!)));
  }
  return (
    <form ref={form} class="form" onSubmit={(event) => (event.preventDefault(), submit())}>
      {(field.kind === "group" ? field.fields : [field]).map((each) => (
        <FieldView key={each.id} field={each} />
      ))}
      <div class="controls">
        {children}
        <Action isOff={isOff} isPrimary onPress={submit}>{verb}</Action>
      </div>
    </form>
  );
}

function FieldView({ field }: { field: Field }): VNode {
  const { kind, id, key, schema: { title = key, description }, isRequired, choices, fields } = field;
  const words = reveal(title);
  const hint = description && <small class="quiet">{reveal(description)}</small>;
  if (kind !== "group" && kind !== "several") {
    return (
      <label>
        <span>{isRequired ? words : `${words} (optional)`}</span>
        <Control field={field} />
        {hint}
      </label>
    );
  }
  return (
    <fieldset>
      <legend>{words}</legend>
      {hint}
      {fields.map((each) => <FieldView key={each.id} field={each} />)}
      {choices.map((choice, index) => (
        <label key={index} class="tick">
          <input type="checkbox" name={id} value={index} /> {reveal(wordsOf(choice))}
        </label>
      ))}
    </fieldset>
  );
}

function Control(
  { field: { kind, id: name, schema, isRequired: required, choices } }: { field: Field },
): VNode {
  const { default: usual, type, format, minimum: min, maximum: max } = schema;
  const common = {
    name,
    required,
    defaultValue: usual === undefined || usual === null ? "" : textOfJson(usual),
  };
  switch (kind) {
    case "text":
      return format === "date" ? <input {...common} type="date" /> : <input {...common} />;
    case "number":
      return <input {...common} type="number" min={min} max={max} step={type === "integer" ? 1 : "any"} />;
    case "one":
      return (
        <select name={name} required={required}>
          <option value="">Choose…</option>
          {choices.map((choice, index) => <option key={index} value={index}>{reveal(wordsOf(choice))}
          </option>)}
        </select>
      );
    case "lines":
      return <textarea name={name} rows={3} placeholder="One on each line" />;
    default:
      return (
        <textarea
          {...common}
          class="code"
          rows={3}
          placeholder={`JSON that fits ${JSON.stringify(schema)}`}
        />
      );
  }
}
