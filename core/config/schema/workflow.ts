import { z } from "zod";
import type { Key, KeyBuilder, Pattern } from "../../contracts/pattern.ts";
import { data, expose, flag, name, number, text, texts, untrustedInput } from "./values.ts";

/** A workflow as a file has it, with its pattern's keys. */
export interface WorkflowEntry {
  readonly type: string;
  readonly name: string;
}

/** A pattern's keys as a file gives them. */
const KEYS: KeyBuilder = {
  step: text,
  steps: texts,
  expression: text,
  template: text,
  duration: text,
  tools: texts,
  text,
  texts,
  name,
  number,
  flag,
  data,
  choice: (words, description) => z.enum(words).describe(description),
  list: (keys, description) => z.array(z.object(shapeOf(keys))).describe(description),
};

const common = {
  name: name("Unique among agents and workflows."),
  description: text("Shown in listings, and to agents that may call it.").optional(),
  expose: expose.optional(),
  tools: texts("Tools that all its agents get.").optional(),
  undo: flag("When it fails, what was done inside it is undone, newest first.").optional(),
  input_schema: data("JSON Schema that a run's variables must fit.").optional(),
  untrusted_input: untrustedInput.optional(),
  output_schema: data("JSON Schema that its answer must fit.").optional(),
};

export function workflowSchema(patterns: readonly Pattern[]): z.ZodType<WorkflowEntry> {
  const [first, ...rest] = patterns.map((pattern) =>
    z.object({
      ...common,
      type: z.literal(pattern.name).describe(pattern.description),
      ...shapeOf(pattern.schema(KEYS)),
    })
  );
  return z.discriminatedUnion("type", [first, ...rest]);
}

function shapeOf(keys: Readonly<Record<string, Key>>): Record<never, z.ZodType> {
  return keys;
}
