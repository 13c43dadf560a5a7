import type { PluginSource } from "../../core/contracts/plugin.ts";

/** Where spans and metrics go, and what spans hold. */
export interface TracingOptions {
  /** An OpenTelemetry `TracerProvider`. Default: the global one, which drops spans until an SDK replaces it. */
  readonly tracerProvider?: {
    getTracer(name: string, version?: string): unknown;
  };
  /** An OpenTelemetry `MeterProvider`. Default: the one that is global when the Troupe is created. */
  readonly meterProvider?: {
    getMeter(name: string, version?: string): unknown;
  };
  /** Adds prompts, answers, tools' arguments and results, and the text of errors. Default: false. */
  readonly captureContent?: boolean;
}

/**
 * Makes an OpenTelemetry span of each run, step, model call and tool call, and metrics of the model calls, by
 * the GenAI conventions.
 */
export function tracing(options: TracingOptions = {}): PluginSource {
  return async () => (await import("./spans/plugin.ts")).tracingPlugin(options);
}
