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
