import type { PluginSource } from "../../core/contracts/plugin.ts";
import type { TracingOptions } from "./spans/options.ts";

/**
 * Makes an OpenTelemetry span of each run, step, model call and tool call, and metrics of the model calls, by
 * the GenAI conventions. It also keeps gauges of the store's queue.
 *
 * Spans are named `run`, `invoke_workflow`, `invoke_agent`, `step`, `chat` and `execute_tool`. Each has
 * `troupe.run.id`, and a run's has its status, tokens and cost under `troupe.run.`. Retries and approvals are
 * span events.
 *
 * The gauges `troupe.queue.pending`, `running`, `waiting` and `oldest_pending_ms` count all runs, and the same
 * under `troupe.queue.tenant.` count each tenant's. `troupe.queue.parked` counts the runs that wait out an
 * outage, and `troupe.queue.workers` the live workers.
 */
export function tracing(options: TracingOptions = {}): PluginSource {
  return async ({ store }) => (await import("./spans/plugin.ts")).tracingPlugin(options, store);
}
