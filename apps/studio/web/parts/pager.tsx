import type { VNode } from "preact";
import { addressWith } from "../address.ts";

/** The address keeps where each page so far starts, as `after`, so that Back and a reload find the same one. */
export function Pager({ query, next }: { query: URLSearchParams; next?: string | null }): VNode {
  const starts = query.getAll("after");
  const turnTo = (after: string[]) => (): void => void (location.hash = addressWith(query, { after }));
  return (
    <div class="buttons">
      <button type="button" disabled={!starts.length} onClick={turnTo(starts.slice(0, -1))}>Newer</button>
      <button type="button" disabled={!next} onClick={turnTo([...starts, next!])}>Older</button>
    </div>
  );
}
