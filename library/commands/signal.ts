import { isDeepStrictEqual } from "node:util";
import { TOO_DEEP } from "../../core/config/document.ts";
import type { Command, SignalCommand } from "../../core/contracts/command.ts";
import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { hasExpired } from "../../core/engine/wait_kinds.ts";
import { nestsTooDeep } from "../../core/team/arguments.ts";
import { toJson } from "../../core/util/json.ts";
import type { SignalOptions } from "../api/options.ts";
import { checkId } from "../driver/create_run.ts";
import type { Submission } from "../driver/drive.ts";
import type { Runner } from "../driver/runner.ts";
import { hasEnded } from "../driver/status.ts";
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

  const submission = await submit(runner, await runner.find(runId), {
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
      return { type: "signal", id, name, payload, sentAt, ...waitId !== undefined && { waitId } };
    },
    onRepeat: isRepeat,
  }, sender);
  return isAwaited ? submission : { ...submission, isDone: true };
}
