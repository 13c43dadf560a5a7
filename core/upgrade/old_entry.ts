import type { Untyped } from "../contracts/action.ts";
import type { Entry } from "../contracts/store.ts";

/** An entry of format 1 or 2. */
export interface OldEntry extends Entry {
  readonly data: Untyped;
}
