import type { PluginSource } from "../../core/contracts/plugin.ts";

/** Where spans go, and what they hold. */
export interface TracingOptions {
  /** An OpenTelemetry `TracerProvider`. Default: the global one, which drops spans until an SDK replaces it. */
  readonly tracerProvider?: {
    getTracer(name: string, version?: string): unknown;
  };
  /** Adds prompts, answers, tools' arguments and results, and the text of errors. Default: false. */
  readonly captureContent?: boolean;
}

/** Makes an OpenTelemetry span of each run, step, model call and tool call, by the GenAI conventions. */
export function tracing(options: TracingOptions = {}): PluginSource {
  return async () => (await import("./spans/plugin.ts")).tracingPlugin(options);
}
