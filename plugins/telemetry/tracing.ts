import type { PluginSource } from "../../core/contracts/plugin.ts";
import type { TracingOptions } from "./spans/options.ts";

/**
 * Makes an OpenTelemetry span of each run, step, model call and tool call, and metrics of the model calls, by
 * the GenAI conventions.
 */
export function tracing(options: TracingOptions = {}): PluginSource {
  return async () => (await import("./spans/plugin.ts")).tracingPlugin(options);
}
