import { Fragment, type VNode } from "preact";
import { useRef } from "preact/hooks";
import { formatTime, plural } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Fields } from "../parts/fields.tsx";
import { Problem } from "../parts/notices.tsx";
import { WaitCard } from "../waits/card.tsx";
import { outcomeOf } from "../waits/outcome.ts";
import type { WireResult } from "../wire.ts";
import type { Feed, RunState } from "./feed.ts";
import { journalOf } from "./journal.ts";
import { type Span, statusOf, verdictOf } from "./span.ts";
import { hasEnded, type WaitRecord } from "./trace.ts";
import { Asked, Deed, Reply } from "./transcript.tsx";

const MOST_REPLIES = 60;

const PROGRESS: Partial<Record<RunState, string>> = {
  running: "Working…",
  pending: "Queued. It goes on when a worker takes it.",
  interrupted: "Its process has died. Resume it to carry on.",
  deleted: "This run has been deleted.",
};

/** A run's message, what its agents say and do, and what it waits for. Give it the run's id as its key. */
export function Turn({ feed }: { feed: Feed }): VNode | null {
  const { runId, trace, info, state } = feed;
  const opening = useLoaded(runId, async () => (await journalOf(runId))[0].data.detail!.message!);
  /** A card that has been shown open stays a card, so that nothing moves when it is answered. */
  const carded = useRef(new Set<string>()).current;
  const firstShown = useRef<number | undefined>(undefined);
  if (!feed.isLoaded) return state ? <Deed status={state}>{PROGRESS[state]}</Deed> : null;

  const waits = Map.groupBy(trace.waits.values(), ({ span }) => span);
  const told = trace.spans.filter((span) => waits.has(span) || isTold(span));
  const drawWait = ({ wait, answer }: WaitRecord): VNode | false => {
    const outcome = outcomeOf(feed, wait.id);
    if (outcome === undefined) carded.add(wait.id);
    if (carded.has(wait.id)) return <WaitCard key={wait.id} runId={runId} wait={wait} outcome={outcome} />;
    const words = answer && `${wait.question ?? wait.tool}: ${verdictOf(answer, wait.kind)}`;
    return Boolean(words) && <p key={wait.id} class="aside">{words}</p>;
  };
  const hasCard = (span: Span): boolean =>
    waits.get(span)?.some(({ wait }) => carded.has(wait.id) || outcomeOf(feed, wait.id) === undefined) ??
      false;
  // Old lines give way only in leaps, and never a card.
  if (told.length - (firstShown.current ?? -Infinity) > 4 * MOST_REPLIES) {
    firstShown.current = Math.max(0, told.length - MOST_REPLIES);
  }
  const shown = told.filter((span, index) => index >= firstShown.current! || hasCard(span));
  const result = hasEnded(state!) ? trace.result : undefined;
  const isUnsaid = result?.status === "completed" &&
    !told.some(({ isReply, text }) => isReply && text === result.content);

  return (
    <>
      <Asked content={opening.value ?? info!.message ?? ""} />
      {told.length > shown.length && (
        <p class="quiet">The timeline has {plural(told.length - shown.length, "earlier call")}.</p>
      )}
      {shown.map((span) => (
        <Fragment key={span.key}>
          {waits.get(span)?.map(drawWait)}
          {/* A card tells how its call went, and a line below it would move the next card. */}
          {isTold(span) && !hasCard(span) && <Told span={span} />}
        </Fragment>
      ))}
      {waits.get(undefined)?.map(drawWait)}
      {isUnsaid && result.content && <Reply speaker="Result" text={result.content} />}
      {PROGRESS[state!] && <Deed status={state!}>{PROGRESS[state!]}</Deed>}
      {result && <Ending result={result} failures={trace.failures} />}
    </>
  );
}

function isTold({ kind, isReply, text, input, status }: Span): boolean {
  if (isReply) return text !== "";
  return kind === "message" || input !== undefined && status !== "waiting";
}

function Told({ span }: { span: Span }): VNode {
  const status = statusOf(span);
  if (span.kind === "message") return <Asked content={span.text} />;
  if (span.isReply) {
    const isCutOff = status !== "running" && status !== "completed";
    return <Reply speaker={`${span.path.at(-1)}${isCutOff ? " (cut off)" : ""}`} text={span.text} />;
  }
  return (
    <Deed status={status}>
      {span.path.at(-1)} <code>{span.name}</code>
      {status === "in_doubt" && " may have taken effect"}
      {span.isUndone && " (undone)"}
    </Deed>
  );
}

function Ending({ result, failures }: { result: WireResult; failures: readonly string[] }): VNode {
  const { status, stop_reason: reason, variables, undone, not_undone: left = [] } = result;
  return (
    <>
      {status === "cancelled"
        ? <p class="quiet">The run was cancelled.</p>
        : <Problem error={result.error} />}
      {failures.length > 1 && !undone && (
        <p class="quiet">
          It has failed {failures.length} times in a row, last at {formatTime(failures.at(-1)!)}.
        </p>
      )}
      {reason && reason !== "end_turn" && (
        <p class="caution">The answer may be unfinished: it stopped at {reason}.</p>
      )}
      {undone && <p class="quiet">Undone: {undone.join(", ") || "nothing"}.</p>}
      {left.length > 0 && <p class="caution">These have no undo, and still stand: {left.join(", ")}.</p>}
      {Object.keys(variables).length > 0 && (
        <details>
          <summary>Variables</summary>
          <Fields values={variables} />
        </details>
      )}
    </>
  );
}
