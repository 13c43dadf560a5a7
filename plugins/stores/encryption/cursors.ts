import type { Cursors } from "../../../core/contracts/store.ts";
import type { Forms } from "./forms.ts";
import type { Keyring } from "./keyring.ts";
import { KEYRING } from "./record.ts";

/**
 * A cursor's name stands for what can be guessed, such as an order's number. So a new cursor goes by a keyed digest
 * of it. One from before the store was encrypted keeps its name, which a store need not be able to give back.
 */
export function encryptedCursors(
  cursors: Cursors,
  keyring: Keyring,
  { sealed, opened }: Forms,
  ready: () => unknown,
): Cursors {
  async function find(plainName: string): Promise<{ name: string; stored?: string }> {
    const name = (await keyring.digester())?.(plainName) ?? plainName;
    // The record of the keys is this layer's own.
    for (const each of new Set([name, plainName]).difference(new Set([KEYRING]))) {
      const stored = await cursors.get(each);
      if (stored !== undefined) return { name: each, stored };
    }
    // Had another process encrypted the store meanwhile, a once key that it holds would seem free.
    if (!keyring.hasKeys) await keyring.check();
    return { name };
  }

  return {
    async get(name): Promise<string | undefined> {
      const { stored } = await find(name);
      return stored && opened.cursor(stored);
    },
    async swap(plainName, expected, value, ...rest): Promise<boolean> {
      if (!keyring.hasKeys) return await cursors.swap(plainName, expected, value, ...rest);
      await ready();
      // The stored text also changes when it is encrypted anew.
      for (;;) {
        const { name, stored } = await find(plainName);
        if ((stored && opened.cursor(stored)) !== expected) return false;
        if (await cursors.swap(name, stored, sealed.cursor(value), ...rest)) return true;
      }
    },
  };
}
