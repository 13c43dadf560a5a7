import type { ComponentChildren, VNode } from "preact";
import type { Charge, StepOutputs } from "../../../../mod.ts";
import { client, get, route } from "../api.ts";
import { counted, describeCost, describeUsage, formatTime } from "../format.ts";
import { useLoaded } from "../hooks.ts";
import { ContentView } from "../parts/content.tsx";
import { Fields } from "../parts/fields.tsx";
import { Icon } from "../parts/icon.tsx";
import { Problem } from "../parts/notices.tsx";
import type { Feed } from "./feed.ts";
import { RequestView } from "./request.tsx";
import { flatten, type Span, usageOf } from "./span.ts";

interface SpanProps {
  runId: string;
  span: Span;
}

/** An open row of the timeline. */
export function Details({ feed, span, onFork }: { feed: Feed; span: Span; onFork(span: Span): void }): VNode {
  const { runId, detail } = feed;
  const inside = flatten(span);
  const usage = usageOf(inside);
  const keys = new Set(inside.map(({ key }) => key));
  const brokenOff = detail?.charges.filter(({ key, usage }) => !usage.modelCalls && keys.has(key)) ?? [];
  const child = detail?.children.find(({ key }) => key === span.key);
  const { isStep, kind, status } = span;
  const text = isStep ? inside.findLast((each) => each.isReply && each.text)?.text : span.text;
  const facts = [
    formatTime(span.start),
    usage.modelCalls > 0 && describeUsage(usage),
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
      {brokenOff.length > 0 && <BrokenOff charges={brokenOff} />}
      {child && <a href={route`#/runs/${child.runId}`}>Open the child run</a>}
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

function BrokenOff({ charges }: { charges: readonly Charge[] }): VNode {
  const usage = usageOf(charges);
  return (
    <p class="caution">
      The run's total also has {counted(charges.length, "attempt")} that broke off:{" "}
      {counted(usage.inputTokens + usage.outputTokens, "token")}, {describeCost(usage)}.
    </p>
  );
}

function StepInput({ runId, span }: SpanProps): VNode {
  const { value, error } = useLoaded(span.key, () => client.runs.stepInputs(runId, span.seq!));
  return (
    <Part title="Input">
      {error && <p class="quiet">It cannot be shown. {error.message}</p>}
      {value && <pre tabIndex={0}><ContentView content={value.message || "No message."} /></pre>}
      {value && Object.keys(value.variables).length > 0 && <Fields values={value.variables} />}
    </Part>
  );
}

function FunctionResult({ runId, span }: SpanProps): VNode | null {
  const { value, error } = useLoaded(
    span.key,
    () => get<StepOutputs>(route`runs/${runId}/steps/${span.seq!}/outputs`),
  );
  if (!value) return <Problem error={error} />;
  const { content, variables, patched } = value;
  const hasVariables = Object.keys(variables).length > 0;
  return (
    <Part title="Result">
      {content && <pre tabIndex={0}>{content}</pre>}
      {hasVariables && <Fields values={variables} />}
      {patched.length > 0 && <p>It changed a part of: {patched.join(", ")}.</p>}
      {!content && !hasVariables && !patched.length && <p>It set no variable.</p>}
    </Part>
  );
}
