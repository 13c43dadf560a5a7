import { isDeepStrictEqual } from "node:util";
import { TOO_DEEP } from "../../core/config/document.ts";
import type { Command, SignalCommand } from "../../core/contracts/command.ts";
import type { RunRecord } from "../../core/contracts/store.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { hasEnded } from "../../core/data/result.ts";
import { hasExpired } from "../../core/engine/wait_kinds.ts";
import { nestsTooDeep } from "../../core/team/arguments.ts";
import { validate } from "../../core/team/schema.ts";
import { toJson } from "../../core/util/json.ts";
import type { SignalOptions } from "../api/options.ts";
import { checkId } from "../driver/create_run.ts";
import { loadDeps } from "../driver/deps.ts";
import type { Submission } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { type Sender, submit } from "./submit.ts";

/** Sends a signal. One that comes before its wait is kept, and one that cannot have any effect is refused. */
export async function signal(
  runner: Runner,
  runId: string,
  name: string,
  given: unknown,
  sender: Sender & { readonly options: SignalOptions },
): Promise<Submission> {
  const { idempotencyKey = crypto.randomUUID(), id: waitId } = sender.options;
  checkId(idempotencyKey, "idempotency key");
  // A wait takes one signal, so its id is key enough.
  const id = `signal:${JSON.stringify([checkId(name, "signal's name"), waitId ?? idempotencyKey])}`;
  if (nestsTooDeep(given)) throw new ConfigurationError(`The payload cannot be kept. ${TOO_DEEP}`);
  let payload = runner.team.secrets.redactJson(toJson(given, "the payload"));
  let isAwaited = false;

  /** A sender that missed the reply sends again, maybe after the first has ended its wait, or the run. */
  async function isRepeat(): Promise<boolean> {
    const first = (await runner.store.commands(runId, 0)).find((command) => command.id === id);
    if (!first || isDeepStrictEqual((first as SignalCommand).payload, payload)) return first !== undefined;
    throw conflict(
      `The run "${runId}" already has a signal "${name}" ${
        waitId === undefined ? "with this key" : "for this wait"
      }, and another payload.`,
    );
  }

  async function refuse(error: Error): Promise<undefined> {
    if (!await isRepeat()) throw error;
  }

  const first = await runner.find(runId);
  const command = { type: "signal", id, name, ...waitId !== undefined && { waitId } } as const;
  if (!sender.client && await sendByRecord(runner, first, { ...command, payload }, sender.options)) {
    return { runId };
  }
  const submission = await submit(runner, first, {
    admits: async (record) =>
      !hasEnded(record) ||
      Boolean(await refuse(conflict(`The run "${runId}" is ${record.status}, and takes no signal.`))),
    async commandFor(execution): Promise<Command | undefined> {
      const sentAt = Date.now();
      payload = execution.secrets.redactJson(payload);
      const waits = execution.journal.projection.openWaits()
        .filter((wait) => wait.signal === name && wait.id === (waitId ?? wait.id));
      const wait = waits.find((each) => !hasExpired(each, sentAt));
      if (!wait && waits.length) {
        return await refuse(
          conflict(`The wait for the signal "${name}" timed out at ${waits[0].expiresAt}.`),
        );
      }
      if (!wait && waitId !== undefined) {
        return await refuse(
          conflict(`The run "${runId}" has no open wait "${waitId}" for the signal "${name}".`),
        );
      }
      if (wait) await execution.check(wait, { approved: true, value: payload });
      isAwaited = wait !== undefined;
      return { ...command, payload, sentAt };
    },
    onRepeat: isRepeat,
  }, sender);
  return isAwaited ? submission : { ...submission, isDone: true };
}

/**
 * Sends a signal that plainly fits an open wait of a run in the background, and says whether it has. That takes no
 * replay, so it costs the same however long the run is. Anything else is for the run's machines to judge.
 */
async function sendByRecord(
  { team, store }: Runner,
  record: RunRecord,
  signal: Omit<SignalCommand, "sentAt">,
  { idempotencyKey: key }: SignalOptions,
): Promise<boolean> {
  const { id: runId, status, background, result, version } = record;
  const sentAt = Date.now();
  const waits = background && status === "waiting" ? result!.waiting : [];
  const wait = waits.find(({ id, signal: name }) => name === signal.name && id === (signal.waitId ?? id));
  if (wait?.after === undefined || wait.refined || hasExpired(wait, sentAt)) return false;
  const payload = (await loadDeps(team, record, record.labels)).secrets.redactJson(signal.payload);
  if (wait.schema && (await validate(wait.schema, payload)).problem !== undefined) return false;
  const origin = key &&
    { origin: { key, seq: wait.after + (await store.entries(runId, wait.after)).length } };
  const command = { ...signal, payload, sentAt, ...origin };
  return typeof await store.update(runId, { version, command, to: "pending" }) === "object";
}
