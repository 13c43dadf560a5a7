import type { ComponentChildren, VNode } from "preact";
import { get, route } from "../api.ts";
import { formatCost, formatSpend, formatTime } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { ContentView } from "../parts/content.tsx";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { Problem } from "../parts/notices.tsx";
import type { WireContent } from "../wire.ts";
import { journalOf } from "./journal.ts";
import { RequestView } from "./request.tsx";
import { flatten, type Span, spendOf } from "./span.ts";

interface SpanProps {
  runId: string;
  span: Span;
}

/** An open row of the timeline. */
export function Details({ runId, span, onFork }: SpanProps & { onFork(span: Span): void }): VNode {
  const inside = flatten(span);
  const spend = spendOf(inside);
  const { usage, isStep, kind, status } = span;
  const text = isStep ? inside.findLast((each) => each.isReply && each.text)?.text : span.text;
  const facts = [
    formatTime(span.start),
    usage && `${usage.input_tokens} tokens in (${usage.cached_tokens} cached), ${usage.output_tokens} out`,
    usage ? formatCost(span.cost ?? null) : spend.calls > 0 && formatSpend(spend),
    span.isKept && "kept from the parent",
  ];
  return (
    <div class="details">
      <header>
        <span class="quiet">{facts.filter(Boolean).join(" · ")}</span>
        {span.seq && (
          <button type="button" onClick={() => onFork(span)}>
            <Icon name="fork" />Fork from here
          </button>
        )}
      </header>
      <Problem error={span.error ? { message: span.error } : null} />
      {isStep && <StepInput runId={runId} span={span} />}
      {span.input && (
        <Part title="Arguments">
          <Fields values={span.input} />
        </Part>
      )}
      {span.thinking && (
        <Part title="Thinking">
          <pre tabIndex={0}>{span.thinking}</pre>
        </Part>
      )}
      {text && (
        <Part title={isStep ? "Last reply" : kind === "model" ? "Reply" : "Result"}>
          <pre tabIndex={0}>{text}</pre>
        </Part>
      )}
      {kind === "function" && status === "completed" && <FunctionResult runId={runId} span={span} />}
      {span.notes.map((note, index) => <p key={index}>{note}</p>)}
      {kind === "model" && (status === "completed" || status === "failed") && (
        <RequestView runId={runId} seq={span.lastSeq!} />
      )}
    </div>
  );
}

function Part({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section aria-label={title}>
      <h4>{title}</h4>
      {children}
    </section>
  );
}

function StepInput({ runId, span }: SpanProps): VNode {
  const path = route`runs/${runId}/steps/${`${span.seq}`}`;
  const { value, error } = useLoaded(path, () => get<{ message: WireContent; variables: object }>(path));
  return (
    <Part title="Input">
      {error && <p class="quiet">It cannot be shown. {error.message}</p>}
      {value && (
        <pre
          tabIndex={0}
        >{value.message.length ? <ContentView content={value.message} /> : "No message."}</pre>
      )}
      {value && Object.keys(value.variables).length > 0 && <Fields values={value.variables} />}
    </Part>
  );
}

function FunctionResult({ runId, span }: SpanProps): VNode | null {
  const { value: journal, error } = useLoaded(span.key, () => journalOf(runId));
  const result = journal?.findLast(({ type, key }) => type === "action.completed" && key === span.key)?.data
    .result;
  if (!result) return <Problem error={error} />;
  const { variables = {}, patches = [], answer } = result;
  const hasVariables = Object.keys(variables).length > 0;
  return (
    <Part title="Result">
      {answer && <pre tabIndex={0}>{answer.content}</pre>}
      {hasVariables && <Fields values={variables} />}
      {patches.length > 0 && <p>It changed a part of: {patches.map(([name]) => name).join(", ")}.</p>}
      {!answer && !hasVariables && !patches.length && <p>It set no variable.</p>}
    </Part>
  );
}
