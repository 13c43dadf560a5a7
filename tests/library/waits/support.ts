// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { NotDoneError } from "../../../core/data/errors.ts";
import { step } from "../../../mod.ts";
import { teamWith, tempFolder, until } from "../../support/team.ts";

/**
 * A team with these workflows, whose steps note what they do in `log`. `fails` says how often each act throws
 * first, and `error` what it throws.
 */
export async function shop(workflows: string, options: any = {}) {
  const { fails = {}, error, log = [], script = [], plugins = [], ...rest } = options;
  await using folder = await tempFolder();
  await writeFile(folder.file("agents.yaml"), `workflows:${workflows}\nagents: [{ name: clerk }]\n`);
  const attempts: any[] = [];
  const act = (name) => (state, context) => {
    attempts.push({ name, variables: state.variables, result: context.result, key: context.idempotencyKey });
    if (fails[name]-- > 0) throw error ?? new NotDoneError(`${name} broke`);
    log.push(name);
    return { [name]: true };
  };
  const steps = [
    step({ name: "charge", run: act("charge"), undo: act("refund") }),
    step({ name: "book", run: act("book"), undo: act("unbook") }),
    step({ name: "mail", run: act("mail") }),
    step({ name: "look", readOnly: true, run: act("look") }),
    step({ name: "print", retries: 2, run: act("print") }),
    step({ name: "sync", idempotent: true, retries: 6, run: act("sync") }),
  ];
  const config = folder.file("agents.yaml");
  const troupe = await teamWith(script, { config, plugins: [{ name: "shop", steps }, ...plugins], ...rest });
  return Object.assign(troupe, { log, attempts });
}

export const FULFIL = `
  - { name: picked_up, type: wait, signal: carrier, timeout: 3d, output_key: parcel, schema: { type: object } }
  - { name: fulfil, type: sequential, steps: [charge, mail, look, book, picked_up], undo: true }`;
export const FORWARD = ["charge", "mail", "look", "book"];

export async function reaches(troupe, runId, status) {
  await until(async () => (await troupe.runs.get(runId)).status === status);
  return await troupe.runs.get(runId);
}

export async function eventsOf(troupe, runId, type) {
  return (await Array.fromAsync<any>(troupe.runs.events(runId))).filter((event) => event.type === type);
}

/** Replays a run, which must end as it did. */
export async function assertReplaysAlike(troupe, runId) {
  const outcome = (
    { status, content, variables, undone, error },
  ) => [status, content, variables, undone, error];
  const replayed = await troupe.replay(await troupe.runs.export(runId)).result;
  assert.deepEqual(outcome(replayed), outcome(await troupe.runs.get(runId)));
}
