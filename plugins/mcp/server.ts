import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { McpServerSettings } from "../../core/contracts/mcp.ts";
import { messageOf, NotDoneError, type ToolInvocationError } from "../../core/data/errors.ts";
import { LONGEST_DELAY_MS } from "../../core/util/time.ts";

/** A server as the config declares it. */
export interface Server {
  readonly name: string;
  readonly settings: McpServerSettings;
  readonly host: PluginHost;
}

const USUAL_PATIENCE_MS = 30_000;
/** A limit that suits a server's calls may be too short for its start. */
const LEAST_PATIENCE_MS = 5_000;
const LONGEST_REASON = 2_000;

/** How long a server may take to start, and then to list its tools. */
export function patienceOf({ settings: { timeoutMs = USUAL_PATIENCE_MS } }: Server): number {
  return Math.min(Math.max(timeoutMs, LEAST_PATIENCE_MS), LONGEST_DELAY_MS);
}

/** An error that names the server, and what it `did`. Without a `Kind`, it says that no request was taken. */
export function fault(
  { name }: Server,
  did: string,
  cause: unknown,
  Kind: typeof ToolInvocationError = NotDoneError,
): ToolInvocationError {
  return new Kind(`The MCP server "${name}" ${did}: ${messageOf(cause).slice(0, LONGEST_REASON)}`, { cause });
}

/** Stops waiting for `work` when `signal` aborts. The work goes on, as other runs may share it. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Stops waiting for `work` after `ms`, and then aborts the signal that it may take. */
export async function within<T>(
  ms: number,
  work: Promise<T> | ((late: AbortSignal) => Promise<T>),
): Promise<T> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(new Error(`it gave no answer in ${ms} ms.`)), ms);
  try {
    return await unlessAborted(typeof work === "function" ? work(late.signal) : work, late.signal);
  } finally {
    clearTimeout(timer);
  }
}
