import type { StartOptions } from "../../mod.ts";
import type { Audience } from "../view/mod.ts";

/** Whom a client's runs are for. No argument of a call can change it. */
export interface McpSubject extends Pick<StartOptions, "user" | "labels"> {
  /** All but an operator reach only what is exposed. Default: `user` with a user or labels, else `operator`. */
  readonly audience?: Audience;
  /** Hears why a user was refused, where they are not told. Default: `console.error`. */
  readonly onError?: (message: string) => void;
}
