/**
 * Structured logs and OpenTelemetry spans and metrics. Both are plugins, and do nothing until they are added.
 *
 * ```ts
 * import { createTroupe } from "@troupe/agents";
 * import { logging, tracing } from "@troupe/agents/telemetry";
 *
 * await using troupe = await createTroupe({ plugins: [logging({ level: "info" }), tracing()] });
 * ```
 *
 * @module
 */
export { logging, type LoggingOptions } from "./logging.ts";
export type { TracingOptions } from "./spans/options.ts";
export { tracing } from "./tracing.ts";
