import type { VNode } from "preact";
import type { ForkPoint } from "../../../../mod.ts";
import { get, post, route } from "../api.ts";
import { clip } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Dialog } from "../parts/dialog.tsx";
import { Problem } from "../parts/notices.tsx";
import { signature } from "../visitor.ts";
import type { Feed } from "./feed.ts";
import { ancestorsOf, type Span } from "./span.ts";

/** Asks first, since a fork starts at once. */
export function ForkDialog({ feed, span, onClose }: { feed: Feed; span: Span; onClose(): void }): VNode {
  const { runId, trace } = feed;
  const { value: point, error } = useLoaded(
    runId,
    () => get<ForkPoint>(route`runs/${runId}/fork_points/${span.seq!}`),
  );
  const { at = Infinity, mayRepeat: acting = [] } = point ?? {};
  const { rows } = trace;
  const around = ancestorsOf(span);
  const alongside = rows.slice(0, rows.findIndex(({ key }) => key === span.key)).filter((row) =>
    !around.some(({ key }) => key === row.key) && row.lastSeq! > at && (!row.isStep || !row.children.length)
  );
  const names = new Set(
    alongside.map(({ isStep, name, parent }) => isStep ? name : `${parent?.name} › ${name}`),
  );

  async function start(): Promise<void> {
    const fork = await post<{ runId: string }>(route`runs/${runId}/fork`, { at, by: signature() });
    location.hash = route`#/runs/${fork.runId}`;
  }

  return (
    <Dialog title={`Fork from ${span.name}`} actions={{ Fork: start }} isLoading={!point} onClose={onClose}>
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
