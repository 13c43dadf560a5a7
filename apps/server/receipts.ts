// A client that has missed a reply asks again with the same `Idempotency-Key`, and is told the same.
import type { Command, KeyOptions } from "../../mod.ts";
import { type Call, json, type Visit } from "./route.ts";
import { digest } from "./run_ids.ts";
import type { KeyHeaders } from "./schemas/requests.ts";

/** The key of a request, which no other caller, route or body has. */
export function keyOf(
  { caller, params, body, headers }: Call<unknown, unknown, KeyHeaders>,
  verb: string,
): KeyOptions {
  const key = headers["idempotency-key"];
  return { idempotencyKey: key && digest([caller.userId, caller.labels.tenant, verb, params, body, key]) };
}

/** The command that a request with this key has left, if any. */
export async function commandOf(
  { host }: Visit,
  runId: string,
  { idempotencyKey: key }: KeyOptions,
  fits: (command: Command) => boolean = () => true,
): Promise<Command | undefined> {
  const commands = key === undefined ? [] : await host.troupe.store.commands(runId, 0);
  return commands.find((command) => command.origin?.key === key && fits(command));
}

export function accepted(runId: string, command: Command | undefined): Response {
  return json({ runId, after: command?.origin?.seq }, { status: 202 });
}
