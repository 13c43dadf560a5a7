import { Fragment, type VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Content, RunResult, Wait } from "../../../../mod.ts";
import { hasEnded } from "../../../statuses.ts";
import { get, route } from "../api.ts";
import { counted, duration, formatTime, textOfJson } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Fields } from "../parts/fields.tsx";
import { Problem } from "../parts/notices.tsx";
import { visitor } from "../visitor.ts";
import { WaitCard } from "../waits/card.tsx";
import { outcomeOf } from "../waits/outcome.ts";
import { hasContext, loadContext, NO_CONTEXT } from "../waits/subject.tsx";
import type { Feed, RunState } from "./feed.ts";
import { type Span, statusOf, verdictOf } from "./span.ts";
import type { Trace, WaitRecord } from "./trace.ts";
import { Asked, Call, Deed, Reply } from "./transcript.tsx";

const MOST_REPLIES = 60;
/** After this long with no event, a run is said to be silent. */
const SILENCE_MS = 15_000;

const PROGRESS: Partial<Record<RunState, string>> = {
  running: "Working…",
  pending: "Queued. It goes on when a worker takes it.",
  interrupted: "Its process has died. Resume it to carry on.",
  deleted: "This run has been deleted.",
};

/** A run's message, what its agents say and do, and what it waits for. Give it the run's id as its key. */
export function Turn({ feed }: { feed: Feed }): VNode | null {
  const { runId, trace, info, state } = feed;
  const opening = useLoaded(
    runId,
    async () =>
      visitor().operator ? await get<{ content: Content }>(route`runs/${runId}/message`) : undefined,
  );
  /** A card that has been shown open stays a card, so that nothing moves when it is answered. */
  const carded = useRef(new Set<string>()).current;
  const firstShown = useRef<number | undefined>(undefined);
  if (!feed.isLoaded) return state ? <Deed status={state}>{PROGRESS[state]}</Deed> : null;

  // An outage is many waits, one for each try, and only the open one is news.
  const records = trace.waits.values().filter(({ wait, answer }) => !(wait.provider && answer));
  const waits = Map.groupBy(records, ({ span }) => span);
  const told = trace.spans.filter((span) => waits.has(span) || isTold(span));
  const drawWait = (record: WaitRecord): VNode => {
    const { wait } = record;
    if (!outcomeOf(feed, wait.id)) carded.add(wait.id);
    return carded.has(wait.id)
      ? <Card key={wait.id} feed={feed} wait={wait} />
      : <Ended key={wait.id} record={record} />;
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
      <Asked content={opening.value?.content ?? info!.message ?? ""} />
      {told.length > shown.length && (
        <p class="quiet">The timeline has {counted(told.length - shown.length, "earlier call")}.</p>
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
      {PROGRESS[state!] && (
        <Deed status={state!}>{state === "running" && delayIn(trace) || PROGRESS[state!]}</Deed>
      )}
      {result && <Ending result={result} failures={trace.failures} />}
    </>
  );
}

/** Why a run that is at work has nothing to show, if that needs saying. */
function delayIn({ spans }: Trace): string | undefined {
  const { name, retries } =
    spans.findLast(({ retries, status, text }) => retries && status === "running" && !text) ?? {};
  if (retries) {
    return `${name} has failed ${counted(retries.length, "time")}, and is tried again: ${retries.at(-1)}`;
  }
  const silence = Date.now() - spans.reduce((time, { end }) => Math.max(time, end), 0);
  return spans.length && silence > SILENCE_MS
    ? `Working… Nothing has been heard for ${duration(silence)}.`
    : undefined;
}

function Card({ feed, wait }: { feed: Feed; wait: Wait }): VNode | null {
  const { runId } = feed;
  const { value: context = hasContext(wait) ? undefined : NO_CONTEXT } = useLoaded(
    wait.id,
    () => loadContext(runId, wait),
  );
  return context
    ? <WaitCard runId={runId} wait={wait} context={context} outcome={outcomeOf(feed, wait.id)} />
    : null;
}

/** A wait that had ended before it was first shown. A question and its answer are part of the conversation. */
function Ended({ record: { wait, answer } }: { record: WaitRecord }): VNode | null {
  if (wait.question && answer?.value !== undefined) {
    return (
      <>
        <Reply speaker={wait.path.at(-1)} text={wait.question} />
        <Asked content={textOfJson(answer.value)} />
      </>
    );
  }
  return answer ? <p class="aside">{wait.question ?? wait.tool}: {verdictOf(answer, wait.kind)}</p> : null;
}

function isTold({ kind, isReply, text, input, status, parent }: Span): boolean {
  if (isReply) return text !== "";
  // A function workflow says nothing itself, so its own steps stand for it.
  if (kind === "function") return parent?.kind === "code";
  return kind === "message" || input !== undefined && status !== "waiting";
}

function Told({ span }: { span: Span }): VNode {
  const status = statusOf(span);
  if (span.kind === "message") return <Asked content={span.text} />;
  if (span.isReply) {
    const isCutOff = status !== "running" && status !== "completed";
    return <Reply speaker={`${span.path.at(-1)}${isCutOff ? " (cut off)" : ""}`} text={span.text} />;
  }
  const words = (
    <>
      {span.input && span.path.at(-1)} <code>{span.name}</code>
      {status === "in_doubt" && " may have taken effect"}
      {span.isUndone && " (undone)"}
    </>
  );
  return span.input
    ? <Call status={status} input={span.input} result={span.error ?? span.text}>{words}</Call>
    : <Deed status={status}>{words}</Deed>;
}

function Ending({ result, failures }: { result: RunResult; failures: readonly string[] }): VNode {
  const { status, stopReason: reason, variables, undone, notUndone: left = [] } = result;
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
