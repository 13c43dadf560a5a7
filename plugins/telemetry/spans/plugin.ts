import {
  type Context,
  context,
  type Meter,
  metrics,
  type Span,
  type SpanContext,
  trace,
  type Tracer,
} from "@opentelemetry/api";
import type { Plugin } from "../../../core/contracts/plugin.ts";
import type { Store } from "../../../core/contracts/store.ts";
import { TroupeError } from "../../../core/data/errors.ts";
import type { RecordedEvent } from "../../../core/data/events.ts";
import { VERSION } from "../../../core/util/version.ts";
import type { TracingOptions } from "./options.ts";
import { modelRequest, modelRequestContent, toolCall } from "./conventions.ts";
import { ModelMetrics } from "./metrics.ts";
import { observeQueue } from "./queue_gauges.ts";
import { record } from "./record.ts";
import { SpanTree } from "./tree.ts";

/** What is known of a run that has no open span here. */
interface Memo {
  /** Its start, which opens no span yet, as a queued run may be left to another process. */
  readonly start?: { readonly event: RecordedEvent; readonly caller: Context };
  /** Its span from before it waited or failed. */
  readonly earlier?: SpanContext;
}

const MOST_MEMOS = 10_000;
const ENDINGS = ["run.completed", "run.failed", "run.cancelled", "run.waiting"];

/** Events give the spans their outcomes. Middleware makes a call's span the active one while the call runs. */
export function tracingPlugin(options: TracingOptions, store: Store): Plugin {
  const { tracerProvider = trace, meterProvider = metrics, captureContent = false } = options;
  const tracer = tracerProvider.getTracer("@troupe/agents", VERSION) as Tracer;
  const meter = meterProvider.getMeter("@troupe/agents", VERSION) as Meter;
  const modelMetrics = new ModelMetrics(meter);
  const stopObserving = observeQueue(meter, store);
  const trees = new Map<string, SpanTree>();
  const memos = new Map<string, Memo>();

  function remember(runId: string, memo: Memo): void {
    if (memos.set(runId, memo).size > MOST_MEMOS) {
      memos.delete(memos.keys().next().value!);
    }
  }

  function treeOf(runId: string, time: Date): SpanTree {
    const open = trees.get(runId);
    if (open) return open;
    const { start, earlier } = memos.get(runId) ?? {};
    const startTime = start ? new Date(start.event.time) : time;
    const tree = new SpanTree(tracer, runId, {
      startTime,
      parent: start?.caller ?? context.active(),
      earlier,
    });
    if (start) record(tree, start.event, captureContent);
    memos.delete(runId);
    trees.set(runId, tree);
    return tree;
  }

  function finish(runId: string, time: Date, resumable: boolean): void {
    const tree = trees.get(runId)!;
    tree.endAll(time);
    trees.delete(runId);
    if (resumable) remember(runId, { earlier: tree.root.spanContext() });
  }

  function inside<T>(span: Span, work: () => T): T {
    return context.with(trace.setSpan(context.active(), span), work);
  }

  return {
    name: "tracing",
    onEvent(event): void {
      if (event.seq === undefined) return;
      if (event.type === "run.started") {
        return remember(event.runId, { start: { event, caller: context.active() } });
      }
      if (event.type === "model.completed") modelMetrics.replied(event);
      const time = new Date(event.time);
      record(treeOf(event.runId, time), event, captureContent);
      if (ENDINGS.includes(event.type)) {
        finish(event.runId, time, event.type !== "run.completed");
      }
    },
    middleware: {
      async model(call, next) {
        if (call.stream.signal.aborted) return await next(call);
        const tree = treeOf(call.runId, new Date());
        const span = tree.open(call.key, modelRequest(call.provider, call.request), new Date());
        if (captureContent && span.isRecording()) {
          span.setAttributes(modelRequestContent(call.request));
        }
        const startedAt = Date.now();
        try {
          return await inside(span, () => next(call));
        } catch (error) {
          // Its message is left to the events, in which credentials are hidden.
          const code = error instanceof TroupeError ? error.code : "_OTHER";
          tree.end(call.key, new Date(), { code });
          modelMetrics.failed(call.provider, call.request.model, code, Date.now() - startedAt);
          throw error;
        }
      },
      tool(call, next) {
        if (call.context.signal.aborted) return next(call);
        const span = treeOf(call.runId, new Date()).open(call.key, toolCall(call.tool.name), new Date());
        return inside(span, () => next(call));
      },
    },
    dispose(): void {
      stopObserving();
      for (const runId of trees.keys()) finish(runId, new Date(), false);
    },
  };
}
