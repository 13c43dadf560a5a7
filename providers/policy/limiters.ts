import type { ProviderSettings } from "../../core/contracts/provider.ts";
import type { Store } from "../../core/contracts/store.ts";
import { messageOf } from "../../core/data/errors.ts";
import { SharedValue } from "../../core/engine/shared_value.ts";
import { ALIASES } from "../hosts.ts";
import type { Ledger } from "./ledger.ts";
import { Limiter } from "./limiter.ts";

/** A team's limiters: one for each provider that has a limit. Processes know a provider by its name. */
export class Limiters {
  readonly #byName = new Map<string, Limiter>();
  readonly #store: () => Store | Promise<Store>;
  readonly #warn: (message: string) => void;

  /** `store` is first asked for when a call has a limit to keep. */
  constructor(store: () => Store | Promise<Store>, warn: (message: string) => void) {
    this.#store = store;
    this.#warn = warn;
  }

  of(provider: string, settings: ProviderSettings): Limiter | undefined {
    if (!(settings.maxConcurrency || settings.requestsPerMinute || settings.tokensPerMinute)) {
      return undefined;
    }
    const name = ALIASES.get(provider.toLowerCase()) ?? provider.toLowerCase();
    if (!this.#byName.has(name)) this.#byName.set(name, this.#create(name, settings));
    return this.#byName.get(name);
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.#byName.values(), (limiter) => limiter.close()));
  }

  #create(name: string, settings: ProviderSettings): Limiter {
    return new Limiter(settings, async (change) => {
      try {
        await new SharedValue<Ledger>(await this.#store(), `limits:${name}`).update(change);
      } catch (error) {
        this.#warn(`Calls to ${name} wait for the store that keeps its rate limits. ${messageOf(error)}`);
        throw error;
      }
    });
  }
}
