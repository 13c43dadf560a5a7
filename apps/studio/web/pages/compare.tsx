import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { client, route } from "../api.ts";
import { counted, describeUsage, shortId } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { Changed } from "../parts/diff.tsx";
import { Icon } from "../parts/icon.tsx";
import { Empty, Problem, RunStatusView } from "../parts/notices.tsx";
import { type Pair, pairRows, substanceOf } from "../run/compare.ts";
import { type Feed, useFeed } from "../run/feed.ts";
import { textOfRequest } from "../run/request.tsx";
import { ancestorsOf, type Span } from "../run/span.ts";

type RunIds = readonly [first: string, second: string];

/** Two runs side by side, such as a parent and its fork. */
export function ComparePage({ runIds }: { runIds: RunIds }): VNode | null {
  const [first, second] = [useFeed(runIds[0])!, useFeed(runIds[1])!];
  const [showsKept, setShowsKept] = useState(false);
  const missing = [first, second].find(({ isLoaded }) => !isLoaded);
  if (missing) {
    return missing.error
      ? <Empty icon="failed" title="These runs cannot be compared">{missing.error.message}</Empty>
      : null;
  }
  const pairs = pairRows(first, second);
  const kept = pairs.filter(({ verdict }) => verdict === "kept").length;
  const different = pairs.filter(({ verdict }) => verdict !== "kept" && verdict !== "same").length;
  const isFork = second.info!.parent?.runId === first.runId && !second.info!.parent.started;
  const endings = [first, second].map(({ info }) => info!.error?.message ?? info!.content);

  return (
    <section class="page">
      <header class="toolbar">
        <h1>{second.info!.name}</h1>
        <span class="quiet grow">{different ? counted(different, "difference") : "No row differs"}</span>
        {kept > 0 && (
          <button type="button" aria-pressed={showsKept} onClick={() => setShowsKept(!showsKept)}>
            {showsKept ? "Hide" : "Show"} {counted(kept, "kept row")}
          </button>
        )}
      </header>
      <div class="comparison">
        <div class="pair heads">
          <Head title={isFork ? "Parent" : "First"} feed={first} />
          <Head title={isFork ? "Fork" : "Second"} feed={second} />
        </div>
        {pairs.filter(({ verdict }) => showsKept || verdict !== "kept").map((pair) => (
          <PairRow key={pair.key} pair={pair} runIds={runIds} />
        ))}
        <h2>Result</h2>
        <Sides before={endings[0]} after={endings[1]} />
      </div>
    </section>
  );
}

function Head({ title, feed }: { title: string; feed: Feed }): VNode {
  return (
    <div>
      <p class="tags">
        <a href={route`#/runs/${feed.runId}`}>{title} {shortId(feed.runId)}</a>
        <RunStatusView run={feed.info!} status={feed.state} />
      </p>
      <p class="quiet">{describeUsage(feed.info!.usage)}</p>
    </div>
  );
}

function Sides(texts: { before: string; after: string }): VNode {
  return (
    <div class="pair">
      <Changed side="before" {...texts} />
      <Changed side="after" {...texts} />
    </div>
  );
}

function PairRow({ pair, runIds }: { pair: Pair; runIds: RunIds }): VNode {
  const { before, after, verdict, isAskedOtherwise } = pair;
  const [showsRequests, setShowsRequests] = useState(false);
  const texts = { before: before ? substanceOf(before) : "", after: after ? substanceOf(after) : "" };
  const cell = (span: Span | undefined, side: "before" | "after"): VNode => (
    <div
      class="cell"
      data-step={span?.isStep}
      style={{ "--depth": span ? Math.min(ancestorsOf(span).length, 6) : 0 }}
    >
      {span && <Icon name={span.kind} />}
      {span && <Changed side={side} {...texts} />}
    </div>
  );
  const hasRequests = before?.usage && after?.usage && verdict !== "kept";
  return (
    <div data-verdict={verdict}>
      <div class="pair">{cell(before, "before")}{cell(after, "after")}</div>
      {hasRequests && (
        <details onToggle={(event) => setShowsRequests(event.currentTarget.open)}>
          <summary>
            What each model was asked{" "}
            {isAskedOtherwise && <span class="tag toned" data-status="waiting">differs</span>}
          </summary>
          {showsRequests && <Requests runIds={runIds} seqs={[before.lastSeq!, after.lastSeq!]} />}
        </details>
      )}
    </div>
  );
}

function Requests({ runIds, seqs }: { runIds: RunIds; seqs: readonly number[] }): VNode {
  const { value, error } = useLoaded(
    `${seqs}`,
    () => Promise.all(runIds.map((id, index) => client.runs.request(id, seqs[index]))),
  );
  if (!value) return <Problem error={error} />;
  const [before, after] = value.map(textOfRequest);
  return <Sides before={before} after={after} />;
}
