import { Timeout } from "../../core/util/timeout.ts";
import type { ReplyStream } from "../../core/contracts/provider.ts";
import { LLMProviderError } from "../../core/data/errors.ts";

interface Patience {
  /** What earlier attempts have left of `timeoutMs`. */
  readonly leftMs: number;
  readonly timeoutMs: number;
  readonly idleTimeoutMs: number;
}

/**
 * Makes one attempt, and ends it on an abort, a silence or the deadline, whether or not the provider
 * notices. A delta only notes the time: a single alarm looks at the notes.
 */
export async function attempt<Reply>(
  provider: string,
  ask: (stream: ReplyStream) => Promise<Reply>,
  outer: ReplyStream,
  { leftMs, timeoutMs, idleTimeoutMs }: Patience,
  warn: (message: string) => void,
): Promise<Reply> {
  outer.signal.throwIfAborted();
  const outcome = Promise.withResolvers<Reply>();
  const controller = new AbortController();
  let heardAt = performance.now();
  let open = true;
  const deadline = heardAt + leftMs;

  function stop(reason: unknown): void {
    open = false;
    outcome.reject(reason);
    controller.abort(reason);
  }

  function timeOut(what: string, setting: string, retryable: boolean): void {
    const message = `${provider} ${what}. To wait longer, raise providers.${provider}.${setting}.`;
    stop(new LLMProviderError(message, { code: "provider_timeout", retryable }));
  }

  function watch(): void {
    const now = performance.now();
    const idleAt = heardAt + idleTimeoutMs;
    if (now >= deadline) timeOut(`did not finish in ${timeoutMs} ms`, "timeout_ms", false);
    else if (now >= idleAt) timeOut(`sent nothing for ${idleTimeoutMs} ms`, "idle_timeout_ms", true);
    else alarm = new Timeout(Math.min(deadline, idleAt) - now, watch);
  }

  /** What an abandoned attempt still says must not join the next one's text. */
  function heard(): boolean {
    heardAt = performance.now();
    return open;
  }

  const abort = (): void => stop(outer.signal.reason);
  let alarm = new Timeout(Math.min(leftMs, idleTimeoutMs), watch);
  outer.signal.addEventListener("abort", abort);
  const inner: ReplyStream = {
    signal: controller.signal,
    text: (piece) => void (heard() && outer.text(piece)),
    thinking: (piece) => void (heard() && outer.thinking(piece)),
    alive: (characters) => void (heard() && outer.alive(characters)),
    retrying: (error, delayMs) => heard() && outer.retrying(error, delayMs),
    warn,
  };
  // Being async, this also catches a provider that throws before it has a promise to reject.
  (async () => outcome.resolve(await ask(inner)))().catch(outcome.reject);
  try {
    return await outcome.promise;
  } finally {
    open = false;
    alarm.cancel();
    outer.signal.removeEventListener("abort", abort);
  }
}
