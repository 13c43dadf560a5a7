import type { PluginSource } from "../../core/contracts/plugin.ts";
import type { TracingOptions } from "./spans/options.ts";

/**
 * Makes an OpenTelemetry span of each run, step, model call and tool call, and metrics of the model calls, by
 * the GenAI conventions. It also keeps gauges of the store's queue.
 */
export function tracing(options: TracingOptions = {}): PluginSource {
  return async ({ store }) => (await import("./spans/plugin.ts")).tracingPlugin(options, store);
}
