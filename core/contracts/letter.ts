import type { Answer } from "../data/result.ts";
import type { Json } from "../util/json.ts";

/** Word for a run's owner, from any process. A run takes each id once, which makes an answer count once. */
export type Letter =
  | (Answer & { readonly type: "answer"; readonly id: string })
  /** It has the id of its wait, as an answer does, so only one of the two gets in. */
  | { readonly type: "expiry"; readonly id: string }
  | SignalLetter
  | { readonly type: "message"; readonly id: string; readonly message: string }
  | { readonly type: "cancel" | "undo"; readonly id: string };

/** A signal, which is kept until a wait uses it. */
export interface SignalLetter {
  /** Marks a signal. */
  readonly type: "signal";
  /** Unique among the run's letters. */
  readonly id: string;
  /** The signal's name. */
  readonly name: string;
  /** What came with it. */
  readonly payload: Json;
  /** When it was sent, in epoch milliseconds. */
  readonly sentAt: number;
}
