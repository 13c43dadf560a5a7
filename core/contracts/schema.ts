import type { JsonObject } from "../util/json.ts";

/** The part of Standard Schema (standardschema.dev) that Troupe uses. zod 4 has it. */
export interface StandardSchema<Output = unknown> {
  /** The standard's entry point. */
  readonly "~standard": {
    readonly validate: (value: unknown) => StandardResult<Output> | Promise<StandardResult<Output>>;
    readonly jsonSchema?: {
      readonly input: (options: { target: string }) => Record<string, unknown>;
      readonly output?: (options: { target: string }) => Record<string, unknown>;
    };
  };
}

/** What a Standard Schema makes of a value. */
export type StandardResult<Output> =
  | { readonly value: Output; readonly issues?: undefined }
  | {
    readonly issues: readonly {
      readonly message: string;
      readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
    }[];
  };

/** JSON Schema, or a Standard Schema that can write itself as JSON Schema. */
export type Schema<Output = unknown> = JsonObject | StandardSchema<Output>;

/** What a schema takes, where it says so. That may be less than it gives, as where it has defaults. */
export type InputOf<Given, Otherwise> = Given extends
  { readonly "~standard": { readonly types?: infer Types } }
  ? NonNullable<Types> extends { readonly input: infer Input } ? Input : Otherwise
  : Otherwise;
