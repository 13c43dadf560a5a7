import type { PluginHost } from "../../core/contracts/plugin.ts";
import type { Store } from "../../core/contracts/store.ts";
import { messageOf } from "../../core/data/errors.ts";
import type { Team } from "../../core/team/team.ts";
import { builtinStores, openWith } from "../../plugins/stores/open.ts";
import { Limiters } from "../../providers/policy/limiters.ts";
import type { TroupeOptions } from "../api/options.ts";
import { protect } from "./protected_store.ts";

/** A team's limiters, and the store that it has opened for them alone, where it was given one. */
export class RateLimits {
  readonly limiters: Limiters;
  readonly #host: PluginHost;
  #opened: Promise<Store> | undefined;

  constructor(team: Team, host: PluginHost, given: TroupeOptions["rateLimitStore"], keys: readonly string[]) {
    this.#host = host;
    const open = async (): Promise<Store> => {
      try {
        const store = await openWith(
          [builtinStores, ...team.plugins],
          typeof given === "function" ? given(host) : given!,
        );
        return (await protect(store, keys, { isOurs: true, warn: host.warn })).store;
      } catch (error) {
        team.warn(`The rate limits are not shared, as their store cannot be opened. ${messageOf(error)}`);
        return host.store;
      }
    };
    this.limiters = new Limiters(() => given === undefined ? host.store : this.#opened ??= open(), host.warn);
  }

  async close(): Promise<void> {
    await this.limiters.close();
    const opened = await this.#opened;
    if (opened !== this.#host.store) await opened?.close();
  }
}
