import { isDeepStrictEqual } from "node:util";
import { TOO_DEEP } from "../../core/config/document.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import type { Wait } from "../../core/data/result.ts";
import type { Labels } from "../../core/data/state.ts";
import { tenantOf } from "../../core/data/tenant.ts";
import { Topic } from "../../core/engine/published.ts";
import { nestsTooDeep } from "../../core/team/arguments.ts";
import { secureDigest } from "../../core/util/digest.ts";
import { toJson } from "../../core/util/json.ts";
import type { PublishOptions } from "../api/options.ts";
import { checkId } from "../driver/create_run.ts";
import type { Runner } from "../driver/runner.ts";
import { tell } from "./tell.ts";

/** Sends a signal to every run that waits for its name and key. With `drives`, this process carries them on. */
export async function publish(
  runner: Runner,
  name: string,
  key: string,
  given: unknown,
  { labels, idempotencyKey = crypto.randomUUID() }: PublishOptions,
  drives: boolean,
): Promise<{ runIds: string[] }> {
  const parts = [
    checkId(name, "signal's name"),
    checkId(key, "signal's key"),
    checkId(idempotencyKey, "idempotency key"),
  ];
  if (nestsTooDeep(given)) throw new ConfigurationError(`The payload cannot be kept. ${TOO_DEEP}`);
  const payload = runner.team.secrets.redactJson(toJson(given, "the payload"));
  const id = `published:${secureDigest(parts)}`;
  const topic = new Topic(runner.store, { labels }, name, key);
  const { signal, runIds } = await topic.publish({
    type: "signal",
    id,
    name,
    key,
    payload,
    sentAt: Date.now(),
  });
  if (!isDeepStrictEqual(signal.payload, payload)) {
    throw conflict(
      `The signal "${name}" has already been published with this idempotency key, and another payload.`,
    );
  }
  const told = await Promise.all(runIds.map(async (runId) => {
    // An id may have been used again since, by another tenant's run.
    const record = await runner.store.get(runId);
    if (record && tenantOf(record) === tenantOf({ labels }) && await tell(runner, runId, signal, drives)) {
      return [runId];
    }
    await topic.unsubscribe(runId);
    return [];
  }));
  return { runIds: told.flat() };
}

/** Signs a run up for the waits that it did not open itself, as a fork or an import has. */
export async function subscribe(
  runner: Runner,
  runId: string,
  subject: { readonly labels?: Labels },
  waits: readonly Wait[],
): Promise<void> {
  for (const { signal, signalKey } of waits) {
    if (signalKey === undefined) continue;
    const topic = new Topic(runner.store, subject, signal!, signalKey);
    for (const early of await topic.subscribe(runId)) await tell(runner, runId, early, false);
  }
}
