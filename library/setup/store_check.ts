import type { Store } from "../../core/contracts/store.ts";
import type { Problem } from "../../core/data/errors.ts";

const MEMBERS: Record<keyof Store, true> = {
  location: true,
  create: true,
  get: true,
  list: true,
  backlog: true,
  entries: true,
  commands: true,
  update: true,
  renew: true,
  append: true,
  delete: true,
  prune: true,
  erase: true,
  rewrite: true,
  audit: true,
  usage: true,
  reserve: true,
  sessions: true,
  memories: true,
  timers: true,
  cursors: true,
  coordinator: true,
  close: true,
};

/** A store of the user's own that lacks a member would fail in the middle of some run. `lists` says that memories are listed. */
export function storeProblems(store: Store, { lists }: { lists: boolean }): Problem[] {
  const lacking = Object.keys(MEMBERS).filter((name) => store[name as keyof Store] === undefined);
  if (lists && store.memories && !store.memories.list) lacking.push("memories.list");
  if (!lacking.length) return [];
  return [{
    path: [],
    message: `The store lacks ${lacking.join(", ")}. Add them, and test it with storeContract.`,
  }];
}
