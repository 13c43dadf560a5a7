// deno-lint-ignore-file no-explicit-any
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createTroupe, textOf, type TroupeOptions } from "../../mod.ts";
import { type Script, scripted } from "../../testing/mod.ts";
import { KEY_ENV } from "./keys.ts";

/** A Troupe whose agents all use a script. `requests` and `warnings` fill as it runs. */
export async function teamWith(
  script: Script,
  { plugins = [], ...options }: TroupeOptions = {},
) {
  const model = scripted(script);
  const warnings: string[] = [];
  const troupe = await createTroupe({
    plugins: [model, ...plugins],
    defaultModel: model.model,
    env: KEY_ENV,
    onWarning: (message) => warnings.push(message),
    ...options,
  });
  /** Declares an agent whose prompt is its name, so that a script can tell who asks. */
  const member = (name: string, rest = {}) => troupe.agent({ name, systemPrompt: name, ...rest });
  return Object.assign(troupe, { requests: model.requests, warnings, member });
}

export const who = (request) => request.system.split("\n")[0];
export const lastText = (request) => textOf(request.messages.at(-1).content);
export const textsOf = (request) => request.messages.map(({ content }) => textOf(content));
export const resultsIn = (request) =>
  textsOf({ messages: request.messages.filter(({ role }) => role === "tool") });
export const afterTool = (request) => request.messages.at(-1).role === "tool";
export const says = (request) => `${who(request)} spoke`;

/** Makes the calls, and answers "done" once it has their results. */
export const callsThenDone = (...calls): Script => (request) => afterTool(request) ? "done" : { calls };

/** A tool that notes each call in `calls`. */
export function probe(name: string, rest: any = {}) {
  const calls: any[] = [];
  const { run = () => `${name} ran`, ...settings } = rest;
  const tool = {
    name,
    description: name,
    run(args, context) {
      calls.push({ args, key: context.idempotencyKey });
      return run(args, context);
    },
    ...settings,
  };
  return Object.defineProperty(tool, "calls", { value: calls });
}

export function untilAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
  });
}

export const pause = (ms = 1) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Asks less often as the wait grows, so that a long one leaves the processor to others. */
export async function until(condition: () => unknown) {
  const start = Date.now();
  for (let tries = 0; !await condition(); tries++) {
    if (Date.now() - start > 60_000) throw new Error(`Gave up waiting for ${condition}`);
    await pause(Math.min(2 + tries / 4, 25));
  }
}

export async function tempFolder() {
  const path = await mkdtemp(join(tmpdir(), "troupe-"));
  return {
    path,
    file: (name: string) => join(path, name),
    [Symbol.asyncDispose]: () => rm(path, { recursive: true }),
  };
}

export const entriesIn = (exported: string) =>
  exported.trim().split("\n").slice(1).map((line) => JSON.parse(line));

/** The export that a crash after `count` entries would have left. */
export function cutAfter(exported: string, count: number): string {
  const [header, ...entries] = exported.trim().split("\n");
  return [
    JSON.stringify({ ...JSON.parse(header), entries: count }),
    ...entries.slice(0, count),
  ].join("\n");
}

/** Approves every wait until the run has ended. */
export async function approveAll(troupe, result, onWait = (_wait) => {}) {
  while (result.status === "waiting") {
    onWait(result.waiting[0]);
    result = await troupe.answer(result.runId, {
      id: result.waiting[0].id,
      approved: true,
    }).result;
  }
  return result;
}
