import type { VNode } from "preact";
import { post, route } from "../api.ts";
import { clip } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Problem } from "../parts/notices.tsx";
import type { Feed } from "./feed.ts";
import { actingAfter, cutBefore, journalOf } from "./journal.ts";
import { ancestorsOf, type Span } from "./span.ts";

/** Asks first, since a fork starts at once. */
export function ForkDialog({ feed, span, onClose }: { feed: Feed; span: Span; onClose(): void }): VNode {
  const { runId, trace } = feed;
  const { value: journal, error } = useLoaded(runId, () => journalOf(runId));
  // A reply that was cut off has `@` and a number after its key.
  const at = journal ? cutBefore(journal, span.key.replace(/@\d+$/, ""), span.seq!) : Infinity;
  const acting = journal ? actingAfter(journal, at) : [];
  const { rows } = trace;
  const around = ancestorsOf(span);
  const alongside = rows.slice(0, rows.findIndex(({ key }) => key === span.key)).filter((row) =>
    !around.some(({ key }) => key === row.key) && row.lastSeq! > at && (!row.isStep || !row.children.length)
  );
  const names = new Set(
    alongside.map(({ isStep, name, parent }) => isStep ? name : `${parent?.name} › ${name}`),
  );

  async function fork(): Promise<void> {
    const { run_id } = await post<{ run_id: string }>(route`runs/${runId}/fork`, { at });
    location.hash = route`#/runs/${run_id}`;
  }

  return (
    <Dialog title={`Fork from ${span.name}`} actions={{ Fork: fork }} isLoading={!journal} onClose={onClose}>
      <p>
        A new run keeps all that had ended by this point, and does the rest afresh. This run stays as it is.
      </p>
      {names.size > 0 && (
        <p>
          These rows above it were still at work, so they are done again: {clip([...names].join(", "), 400)}.
        </p>
      )}
      {acting.length > 0 && (
        <p class="caution">It asks before it repeats what these did: {acting.join(", ")}.</p>
      )}
      <Problem error={error} />
    </Dialog>
  );
}
