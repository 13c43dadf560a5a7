import { createHmac } from "node:crypto";
import type { Store } from "../../../core/contracts/store.ts";
import { StoreError } from "../../../core/data/errors.ts";
import { Key, keyIdIn } from "./key.ts";
import { KEYRING, type KeyringRecord, recordText } from "./record.ts";

/** The keys that a process has for a store, which may be none. The first encrypts, and any decrypts. */
export class Keyring {
  readonly #store: Store;
  readonly #keys: readonly Key[];
  #secret: string | undefined;

  constructor(store: Store, keys: readonly string[]) {
    this.#store = store;
    this.#keys = keys.map((key, index) => new Key(key, index + 1));
  }

  get hasKeys(): boolean {
    return this.#keys.length > 0;
  }

  has(keyId: string): boolean {
    return this.#keys.some(({ id }) => id === keyId);
  }

  isCurrent(sealed: string): boolean {
    return keyIdIn(sealed) === this.#keys[0]?.id;
  }

  seal(value: unknown): string {
    return this.#keys[0].seal(JSON.stringify(value));
  }

  open<Value>(sealed: string): Value {
    const keyId = keyIdIn(sealed);
    const key = this.#keys.find(({ id }) => id === keyId);
    if (keyId && !key) throw this.#lacks(keyId);
    try {
      return JSON.parse(key!.open(sealed));
    } catch {
      throw new StoreError(
        `A record in ${this.#store.location} is damaged, and cannot be decrypted. Restore the store from a ` +
          "backup, or delete that record.",
      );
    }
  }

  /** Refuses a store that needs a key which is not here. It writes nothing. */
  async check(): Promise<void> {
    await this.#read();
  }

  /** A digest that only a holder of the keys can test a guess against. There is none before the first write. */
  async digester(): Promise<((text: string) => string) | undefined> {
    if (this.hasKeys && !this.#secret) await this.check();
    const secret = this.#secret;
    return secret ? (text) => createHmac("sha256", secret).update(text).digest("base64url") : undefined;
  }

  /** Has the store ask for the first key from now on. It must come before that key's first use. */
  enlist(): Promise<KeyringRecord> {
    const [{ id }] = this.#keys;
    return this.#update(async (record) =>
      record ? { ...record, keyIds: [...record.keyIds, id] } : await this.#firstRecord()
    );
  }

  /** Notes that nothing is plain any more, or under any of these keys but the first. */
  async retire(keyIds: readonly string[]): Promise<void> {
    const [{ id }] = this.#keys;
    await this.#update((record) => ({
      keyIds: [id, ...record!.keyIds.filter((each) => !keyIds.includes(each))],
      secret: this.seal(this.#secret),
      secretId: record!.secretId,
    }));
  }

  /** Stores that begin with the same key have the same secret, so one can be copied into the other. */
  async #firstRecord(): Promise<KeyringRecord> {
    const [[key], store] = [this.#keys, this.#store];
    const isUsed = (await store.list({ limit: 1 })).length || (await store.usage({ by: "name" })).length;
    const secret = this.seal(key.derive("digests").toString("base64"));
    return { keyIds: [key.id], secret, secretId: key.id, ...isUsed > 0 && { plain: true } };
  }

  async #update(
    change: (record: KeyringRecord | undefined) => KeyringRecord | Promise<KeyringRecord>,
  ): Promise<KeyringRecord> {
    for (;;) {
      const stored = await this.#read();
      const record = await change(stored && JSON.parse(stored));
      const text = recordText(record);
      if (text !== stored && !await this.#store.cursors.swap(KEYRING, stored, text)) continue;
      this.#secret = this.open(record.secret);
      return record;
    }
  }

  async #read(): Promise<string | undefined> {
    const stored = await this.#store.cursors.get(KEYRING);
    if (stored === undefined) return undefined;
    const { keyIds, secret }: KeyringRecord = JSON.parse(stored);
    const lacking = keyIds.find((id) => !this.has(id));
    if (lacking) throw this.#lacks(lacking);
    this.#secret = this.open(secret);
    return stored;
  }

  #lacks(keyId: string): StoreError {
    const given = this.#keys.map(({ id }) => id).join(", ");
    const why = given
      ? `with a key that was not given: it needs the key with the id ${keyId}, and got ${given}`
      : "and no key was given";
    return new StoreError(
      `The store ${this.#store.location} is encrypted, ${why}. Put its keys in TROUPE_ENCRYPTION_KEY, with ` +
        "commas between them, or in the option encryptionKeys.",
    );
  }
}
