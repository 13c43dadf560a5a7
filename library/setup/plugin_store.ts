import type { Plugin } from "../../core/contracts/plugin.ts";
import type { Store } from "../../core/contracts/store.ts";
import { ConfigurationError, messageOf, StoreError, TroupeError } from "../../core/data/errors.ts";
import { builtinStores, openWith, schemeOf } from "../../plugins/stores/open.ts";

/** Whether only a plugin can open a location. The built-in schemes stay built in. */
export function needsPlugin(location: string): boolean {
  const scheme = schemeOf(location);
  return scheme !== "" && !Object.hasOwn(builtinStores.stores!, scheme);
}

/** A store that one of the plugins will open, and that they are all given as they load. */
export class PluginStore {
  /** Stands for the store. Until that is open, only its `location` can be read. */
  readonly proxy: Store;
  readonly #location: string;
  /** All of the URL that is safe to show. */
  readonly #scheme: string;
  #store: Store | undefined;

  constructor(location: string) {
    this.#location = location;
    this.#scheme = `${schemeOf(location)}://`;
    this.proxy = new Proxy({} as Store, { get: (_, member) => this.#member(member) });
  }

  /** From now on, `proxy` stands for this. */
  use(store: Store): void {
    this.#store = store;
  }

  async open(plugins: readonly Plugin[], redact: (text: string) => string): Promise<Store> {
    try {
      const store = await openWith([builtinStores, ...plugins], this.#location);
      if (typeof store?.append === "function") return store;
      throw new ConfigurationError(`The plugin that opens ${this.#scheme} URLs returned no store.`);
    } catch (error) {
      if (error instanceof TroupeError) throw error;
      // A client's error may quote the URL.
      const password = URL.parse(this.#location)?.password;
      const reason = password ? messageOf(error).replaceAll(password, "[redacted]") : messageOf(error);
      throw new StoreError(`The ${this.#scheme} store cannot be opened: ${redact(reason)}`);
    }
  }

  #member(name: string | symbol): unknown {
    if (this.#store) {
      const member = Reflect.get(this.#store, name);
      return typeof member === "function" ? member.bind(this.#store) : member;
    }
    if (name === "location") return this.#scheme;
    if (name === "then" || typeof name === "symbol") return undefined;
    throw new StoreError(
      `The ${this.#scheme} store opens once every plugin has loaded. Use host.store.${name} in a tool or a hook.`,
    );
  }
}
