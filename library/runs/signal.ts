import type { Letter } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { nestsTooDeep, TOO_DEEP } from "../../core/team/arguments.ts";
import { toJson } from "../../core/util/json.ts";
import type { SignalOptions } from "../api/options.ts";
import { storedEnding } from "./acquire.ts";
import { checkId } from "./create_run.ts";
import { deliver, deliverInBackground, type Delivery } from "./deliver.ts";
import type { Client, Ending } from "./handle.ts";
import type { Runner } from "./runner.ts";
import { hasEnded } from "./status.ts";

/** Sends a signal, and carries the run on where it was waiting. */
export async function signalRun(
  runner: Runner,
  runId: string,
  name: string,
  payload: unknown,
  options: SignalOptions,
  client: Client,
): Promise<Ending> {
  const id = letterIdOf(name, options.idempotencyKey);
  if (await isRepeatAfterTheEnd(runner, runId, id)) {
    return await storedEnding(runner, await runner.find(runId), client);
  }
  return await deliver(runner, runId, deliveryOf(id, name, payload), options, client);
}

/** Sends a signal, and leaves the run to the workers. */
export async function signalInBackground(
  runner: Runner,
  runId: string,
  name: string,
  payload: unknown,
  key?: string,
): Promise<void> {
  const id = letterIdOf(name, key);
  if (!await isRepeatAfterTheEnd(runner, runId, id)) {
    await deliverInBackground(runner, runId, deliveryOf(id, name, payload));
  }
}

function letterIdOf(name: string, idempotencyKey: string = crypto.randomUUID()): string {
  return `signal:${
    JSON.stringify([checkId(name, "signal's name"), checkId(idempotencyKey, "idempotency key")])
  }`;
}

/** A sender that missed the reply sends again, maybe after the first has ended the run. */
async function isRepeatAfterTheEnd(runner: Runner, runId: string, id: string): Promise<boolean> {
  return hasEnded(await runner.find(runId)) &&
    (await runner.store.letters(runId)).some((letter) => letter.id === id);
}

function deliveryOf(id: string, name: string, given: unknown): Delivery {
  return {
    admits(record): void {
      if (hasEnded(record)) {
        throw conflict(`The run "${record.id}" is ${record.status}, and takes no signal.`);
      }
    },
    async write(_record, execution): Promise<{ letter: Letter; awaited: boolean }> {
      if (nestsTooDeep(given)) throw new ConfigurationError(`The payload cannot be kept. ${TOO_DEEP}`);
      const payload = execution.secrets.redactJson(toJson(given, "the payload"));
      const wait = execution.journal.summary.openWaits().find(({ signal }) => signal === name);
      if (wait) await execution.check(wait, { approved: true, value: payload });
      return {
        letter: { type: "signal", id, name, payload, sentAt: Date.now() },
        awaited: wait !== undefined,
      };
    },
    onTaken(): void {},
  };
}
