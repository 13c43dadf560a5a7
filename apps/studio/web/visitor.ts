import type { Labels } from "../../../mod.ts";
import { get, KEY_ITEM } from "./api.ts";

const VISITOR_ITEM = "troupe.visitor";

/** Whom the server takes this page's requests to be from. */
export interface Visitor {
  readonly userId: string | null;
  readonly labels: Labels;
  readonly canApprove: boolean;
  readonly operator: boolean;
}

let current: Visitor;

/** No page is drawn before this is known, and each starts afresh when it changes. */
export function visitor(): Visitor {
  return current;
}

/** The name under which answers and other deeds are recorded. */
export function signature(): string {
  return current.userId ?? "studio";
}

/** Resolves to a text that is the same for as long as the visitor is. Another's drafts are dropped. */
export async function identify(): Promise<string> {
  current = await get<Visitor>("me");
  const identity = JSON.stringify(current);
  if (identity !== sessionStorage.getItem(VISITOR_ITEM)) {
    for (const item of Object.keys(sessionStorage)) {
      if (item.startsWith("troupe.") && item !== KEY_ITEM) sessionStorage.removeItem(item);
    }
    sessionStorage.setItem(VISITOR_ITEM, identity);
  }
  return identity;
}

export function signOut(): void {
  for (const item of Object.keys(sessionStorage)) {
    if (item.startsWith("troupe.")) sessionStorage.removeItem(item);
  }
  location.reload();
}
