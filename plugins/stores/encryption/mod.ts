import type { Store } from "../../../core/contracts/store.ts";
import { composed, type Forms, formsOf } from "./forms.ts";
import { Keyring } from "./keyring.ts";
import { withEncryption } from "./store.ts";

const known = new WeakMap<Store, Encryption>();

/** A store, and the keys that this process has for it, which may be none. */
export class Encryption {
  /** Takes and gives plain content. */
  readonly store: Store;
  readonly keyring: Keyring;
  readonly #stored: Store;
  readonly #forms: Forms;

  private constructor(stored: Store, keys: readonly string[], warn: (message: string) => void) {
    this.#stored = stored;
    this.keyring = new Keyring(stored, keys);
    this.#forms = formsOf(this.keyring);
    this.store = withEncryption(stored, this.keyring, this.#forms, async () => {
      if (!(await this.keyring.enlist()).plain) return;
      warn(
        `The store ${stored.location} holds text from before it was encrypted. Run "troupe store encrypt".`,
      );
    });
    known.set(this.store, this);
  }

  /** The store of another Troupe keeps its keys, unless others are given. It is never encrypted twice. */
  static of(store: Store, keys: readonly string[], warn: (message: string) => void): Encryption {
    const other = known.get(store);
    return other && !keys.length ? other : new Encryption(other ? other.#stored : store, keys, warn);
  }

  /** A digest that no guess can be tested against without the keys, where there are any. It may write to the store. */
  async digester(): ReturnType<Keyring["digester"]> {
    if (this.keyring.hasKeys) await this.keyring.enlist();
    return await this.keyring.digester();
  }

  /** Puts all that the store holds under the first key. Until that is done, the store asks for the others too. */
  async encryptAll(): Promise<void> {
    const { keyIds } = await this.keyring.enlist();
    await this.#stored.rewrite(composed(this.#forms.opened, this.#forms.sealed));
    await this.keyring.retire(keyIds);
  }
}
