import { Timeout } from "../../core/util/timeout.ts";
import type { ProviderSettings } from "../../core/contracts/provider.ts";
import type { TokenUsage } from "../../core/data/result.ts";

/** Ends a call. Its usage, where it has any, replaces the guess that admitted it. */
type Release = (usage?: TokenUsage) => void;

interface Waiter {
  readonly tokens: number;
  start(release: Release): void;
}

const limiters = new WeakMap<ProviderSettings, Limiter>();

/** The one limiter for these settings, where they set a limit. */
export function limiterFor(settings: ProviderSettings): Limiter | undefined {
  if (!(settings.maxConcurrency || settings.requestsPerMinute || settings.tokensPerMinute)) return undefined;
  if (!limiters.has(settings)) limiters.set(settings, new Limiter(settings));
  return limiters.get(settings);
}

/** Admits calls in the order they came, within limits that hold over any minute. */
export class Limiter {
  readonly #limits: ProviderSettings;
  readonly #minuteMs: number;
  readonly #queue = new Set<Waiter>();
  /** The calls that started in the last minute, oldest first. */
  readonly #recent = new Set<{ readonly at: number; tokens: number }>();
  #recentTokens = 0;
  #inFlight = 0;
  #alarm: Timeout | undefined;

  constructor(limits: ProviderSettings, minuteMs = 60_000) {
    this.#limits = limits;
    this.#minuteMs = minuteMs;
  }

  admit(guessTokens: () => number, signal: AbortSignal): Promise<Release> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const waiter: Waiter = {
        tokens: this.#limits.tokensPerMinute ? guessTokens() : 0,
        start(release) {
          signal.removeEventListener("abort", leave);
          resolve(release);
        },
      };
      const leave = (): void => {
        this.#queue.delete(waiter);
        reject(signal.reason);
        this.#advance();
      };
      signal.addEventListener("abort", leave, { once: true });
      this.#queue.add(waiter);
      this.#advance();
    });
  }

  #advance(): void {
    const { maxConcurrency, requestsPerMinute, tokensPerMinute } = this.#limits;
    const now = performance.now();
    this.#alarm?.cancel();
    for (const call of this.#recent) {
      if (call.at + this.#minuteMs > now) break;
      this.#recent.delete(call);
      this.#recentTokens -= call.tokens;
    }
    for (const waiter of this.#queue) {
      if (this.#inFlight >= (maxConcurrency || Infinity)) return;
      const [oldest] = this.#recent;
      const full = this.#recent.size >= (requestsPerMinute || Infinity) ||
        this.#recentTokens + waiter.tokens > (tokensPerMinute || Infinity);
      // A call that is over the limit by itself goes alone, rather than never.
      if (full && oldest) {
        this.#alarm = new Timeout(oldest.at + this.#minuteMs - now, () => this.#advance());
        return;
      }
      this.#start(waiter, now);
    }
  }

  #start(waiter: Waiter, at: number): void {
    const call = { at, tokens: waiter.tokens };
    this.#queue.delete(waiter);
    this.#recent.add(call);
    this.#recentTokens += call.tokens;
    this.#inFlight++;
    waiter.start((usage) => {
      const used = usage ? usage.inputTokens + usage.outputTokens : call.tokens;
      if (this.#recent.has(call)) this.#recentTokens += used - call.tokens;
      call.tokens = used;
      this.#inFlight--;
      this.#advance();
    });
  }
}
