// A publisher stores its signal and then reads who waits. A wait signs up and then reads the signals. So whichever
// comes second finds the other, and a run that gets a signal from both takes it once, by its id.

import type { SignalCommand } from "../contracts/command.ts";
import type { Store } from "../contracts/store.ts";
import type { Labels } from "../data/state.ts";
import { tenantOf } from "../data/tenant.ts";
import { secureDigest } from "../util/digest.ts";
import { SharedValue } from "./shared_value.ts";

const KEPT_MS = 7 * 86_400_000;

/** The signals of one name and key in one tenant, and the runs that wait for them. */
export class Topic {
  readonly #signals: SharedValue<SignalCommand[]>;
  readonly #runs: SharedValue<string[]>;

  constructor(store: Store, subject: { labels?: Labels }, name: string, key: string) {
    const tenant = tenantOf(subject);
    const id = secureDigest([tenant, name, key]);
    this.#signals = new SharedValue(store, `signals:${id}`, KEPT_MS, tenant ?? undefined);
    this.#runs = new SharedValue(store, `subscribers:${id}`, undefined, tenant ?? undefined);
  }

  /** Keeps a signal, and gives the ids of the runs that wait. A repeat gives the signal as it was first kept. */
  async publish(signal: SignalCommand): Promise<{ signal: SignalCommand; runIds: string[] }> {
    const isIt = ({ id }: SignalCommand): boolean => id === signal.id;
    const before = await this.#signals.update((kept) =>
      fresh(kept).some(isIt) ? kept : [...fresh(kept), signal]
    );
    return { signal: fresh(before).find(isIt) ?? signal, runIds: await this.#runs.get() ?? [] };
  }

  /** Keeps a signal no longer. */
  async forget({ id }: SignalCommand): Promise<void> {
    await this.#signals.update((kept) => {
      const rest = kept?.filter((signal) => signal.id !== id);
      return rest?.length ? rest : undefined;
    });
  }

  /** Signs a run up, and gives the signals that came first. */
  async subscribe(runId: string): Promise<SignalCommand[]> {
    await this.#runs.update((ids = []) => ids.includes(runId) ? ids : [...ids, runId]);
    return fresh(await this.#signals.get());
  }

  async unsubscribe(runId: string): Promise<void> {
    await this.#runs.update((ids) =>
      ids?.some((id) => id !== runId) ? ids.filter((id) => id !== runId) : undefined
    );
  }
}

function fresh(signals: readonly SignalCommand[] = []): SignalCommand[] {
  return signals.filter(({ sentAt }) => sentAt > Date.now() - KEPT_MS);
}
