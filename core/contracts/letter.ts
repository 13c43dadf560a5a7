import type { Answer } from "../data/result.ts";

/** Word for a run's owner, from any process. A run takes each id once, which makes an answer count once. */
export type Letter =
  | (Answer & { readonly type: "answer"; readonly id: string })
  | { readonly type: "cancel"; readonly id: string };
