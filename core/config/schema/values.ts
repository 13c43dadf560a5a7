import { z } from "zod";
import { parseDuration } from "../../util/duration.ts";
import type { JsonObject } from "../../util/json.ts";
import type { Range } from "../ranges.ts";

/** What the reader needs to know about a schema, beyond what zod says. */
export interface Traits {
  readonly range?: Range;
  /** `${VAR}` expands in it and below it. This is what a variable that is not set draws. */
  readonly unset?: "problem" | "warning";
}

export const traits = z.registry<Traits>();

export function number(range: Range, description: string): z.ZodNumber {
  const open = (range.fractions ? z.number() : z.number().int()).min(range.min);
  return (range.max === undefined ? open : open.max(range.max)).describe(description)
    .register(traits, { range });
}

export function text(description: string): z.ZodString {
  return z.string().describe(description);
}

export function flag(description: string): z.ZodBoolean {
  return z.boolean().describe(description);
}

export function texts(description: string): z.ZodArray<z.ZodString> {
  return z.array(z.string()).describe(description);
}

export function textMap(description: string): z.ZodRecord<z.ZodString, z.ZodString> {
  return z.record(z.string(), z.string()).describe(description);
}

/** A map of the user's own keys, which is kept exactly as it is. */
export function data(description: string): z.ZodType<JsonObject> {
  return z.record(z.string(), z.unknown()).describe(description) as z.ZodType<JsonObject>;
}

export function name(description: string): z.ZodString {
  // The checks on the team report a bad name. The pattern is for editors.
  return z.string().meta({ description, pattern: "^[A-Za-z0-9_-]+$" });
}

export function duration(description: string): z.ZodString {
  return text(description).superRefine((value, context) => {
    try {
      parseDuration(value);
    } catch (error) {
      context.addIssue((error as RangeError).message);
    }
  });
}

export function url(description: string): z.ZodString {
  const isAddress = (value: string): boolean => /^https?:\/\//i.test(value) && URL.canParse(value);
  return text(description).refine(isAddress, "Expected an address that starts with http:// or https://.");
}

export const untrustedInput = flag("Its message and variables may hold an outsider's words. Default: false.");

export const expose: z.ZodType<boolean | string> = z.union([z.boolean(), z.string()])
  .describe("Lets the server's users run it: true, or a CEL condition over labels. Default: false.");
