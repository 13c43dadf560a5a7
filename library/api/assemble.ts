import type { Untyped } from "../../core/contracts/tool.ts";
import type { Authenticate, Plugin } from "../../core/contracts/plugin.ts";
import type { Step } from "../../core/team/definition.ts";
import { textOf } from "../../core/data/message.ts";
import { send } from "../runs/send.ts";
import { signalRun } from "../runs/signal.ts";
import { undoRun } from "../runs/undo.ts";
import { withUserId } from "./user_filter.ts";
import { withLanguageModels } from "./language_models.ts";
import { ConfigurationError, StoreError } from "../../core/data/errors.ts";
import { buildersOf } from "./builders.ts";
import { bareModel } from "./model.ts";
import type { RunRequest, TroupeOptions } from "./options.ts";
import { profilesOf } from "./profile.ts";
import { queueOf } from "../queue/mod.ts";
import { runnable } from "../embedding/mod.ts";
import { answer, questionIn } from "../runs/answer.ts";
import { cancel } from "../runs/cancel.ts";
import { fork } from "../runs/fork.ts";
import type { Run, RunHandle } from "../runs/handle.ts";
import { isoTime, runsOf } from "../runs/records.ts";
import { openReplay } from "../runs/replay.ts";
import { resume } from "../runs/resume.ts";
import { Runner } from "../runs/runner.ts";
import { hasExpired } from "../runs/status.ts";
import { sessionsOf } from "./sessions.ts";
import type { Setup } from "../setup/setup.ts";
import { strict } from "./strict.ts";
import type { Troupe } from "./troupe.ts";

const analysis = (): Promise<typeof import("../../actors/analysis/mod.ts")> =>
  import("../../actors/analysis/mod.ts");

const runners = new WeakMap<Troupe, Runner>();

/** What is behind a Troupe, for the tools that test it. */
export function runnerOf(troupe: Troupe): Runner {
  const runner = runners.get(troupe);
  if (runner) return runner;
  throw new ConfigurationError("Expected a Troupe, as createTroupe of this same package gives it.");
}

/** Puts the public face on a team. */
export function assemble(setup: Setup, options: TroupeOptions): Troupe {
  const { team, store, config } = setup;
  const { agents, workflows, tools, providers, adapters } = team;
  const runner = new Runner(team, store, options);
  const workers = new Set<Promise<void>>();
  let closed: Promise<void> | undefined;

  function start(step: Step, request: RunRequest): RunHandle {
    const { runId = crypto.randomUUID() } = request;
    const { session, user, message } = request;
    const handle: RunHandle = runner.open(
      runId,
      request,
      (client) =>
        runner.start(runId, step, request, client).catch(async (error) => {
          const isBusy = error instanceof StoreError && error.code === "conflict" && session !== undefined;
          const question = isBusy && !request.oneReply &&
            await questionIn(runner, { sessionId: session, userId: user ?? null, labels: request.labels });
          if (!question) throw error;
          handle.id = question.runId;
          const value = textOf(message);
          if (!hasExpired(question.wait)) {
            return await answer(runner, handle.id, { id: question.wait.id, value }, request, client);
          }
          // No worker has fired the expiry. The agent hears of it now, and then reads the message.
          await send(runner, handle.id, value);
          return await resume(runner, handle.id, request, client);
        }),
    );
    return handle;
  }

  async function shutDown(): Promise<void> {
    await runner.close();
    await Promise.allSettled(workers);
    await setup.dispose();
  }

  const troupe: Troupe = {
    run: (step, message = "", options = {}) => start(step, { ...options, message }) as Run<Untyped>,
    resume: (runId, options = {}) =>
      runner.open(runId, options, (client) => resume(runner, runId, options, client)),
    answer: (runId, given, options = {}) =>
      runner.open(runId, options, (client) => answer(runner, runId, given, options, client)),
    signal: (runId, name, payload = null, options = {}) =>
      runner.open(runId, options, (client) => signalRun(runner, runId, name, payload, options, client)),
    send: (runId, message) => send(runner, runId, message),
    undo: (runId, options = {}) =>
      runner.open(runId, options, (client) => undoRun(runner, runId, options, client)),
    cancel: (runId) => cancel(runner, runId),
    fork: (sourceId, { runId = crypto.randomUUID(), ...options }) =>
      runner.open(runId, options, (client) => fork(runner, sourceId, { ...options, runId }, client)),
    replay: (exported, options = {}) => openReplay(runner, exported, options),
    async reply(agent, message, options) {
      const { type, name } = team.resolve(agent);
      if (type !== "agent") {
        throw new ConfigurationError(`Only an agent gives one reply, and "${name}" is none.`);
      }
      const run = start(agent, { ...options, message, oneReply: true });
      await run.text();
      return (await run.ending).state!.messages.findLast(({ role }) => role === "assistant")!;
    },
    batch(step, input, options) {
      const batch = import("../batch/mod.ts").then(({ runBatch }) =>
        runBatch({ runner, queue: troupe.queue, dir: config.dir }, step, input, options)
      );
      const ended: Promise<void> = batch.catch(() => {}).then(() => void workers.delete(ended));
      workers.add(ended);
      return batch;
    },
    model: (spec) => bareModel(team, spec),

    ...buildersOf((given) => {
      const definition = given.type === "agent" ? withLanguageModels(team, given) : given;
      team.declare(definition);
      return runnable(runner, definition);
    }),
    get: (name) => runnable(runner, team.resolve(name)),
    list: () => profilesOf(team, options.model),
    async schedules() {
      const { schedules = [] } = team.settings;
      const { cronOf } = await import("../../core/team/cron.ts");
      return schedules.map((schedule) => ({
        ...schedule,
        next: cronOf(schedule).nextRun()?.toISOString() ?? null,
      }));
    },
    check: () => setup.check(),
    plan: async () => (await import("../runs/plan.ts")).plan(runner),
    chart: async (step) => (await analysis()).chartOf(team, step),
    diagram: async (step) => (await analysis()).toMermaid(await troupe.chart(step)),
    async usage(query) {
      if (!store.usage) throw new ConfigurationError(`The store ${store.location} keeps no usage.`);
      if (!/^(user|name|model|day|labels\..+)$/.test(query?.by)) {
        throw new ConfigurationError(
          `Usage goes by user, name, model, day or labels.KEY, not ${JSON.stringify(query?.by)}.`,
        );
      }
      return { rows: await store.usage({ ...withUserId(query), since: isoTime(query.since) }) };
    },
    authenticate: authenticatorOf(team.plugins),
    redact: (text) => team.secrets.redact(text),

    runs: runsOf(runner),
    sessions: sessionsOf(runner),
    queue: queueOf(runner, workers),
    ...{ store, config, agents, workflows, tools, providers, adapters },

    close: () => closed ??= shutDown(),
    [Symbol.asyncDispose]: () => troupe.close(),
  };
  const checked = strict(troupe, (error) => runner.open("", {}, () => Promise.reject(error)));
  runners.set(checked, runner);
  return checked;
}

function authenticatorOf(plugins: readonly Plugin[]): Authenticate | undefined {
  const able = plugins.filter(({ authenticate }) => authenticate);
  if (!able.length) return undefined;
  return async (request) => {
    for (const plugin of able) {
      const identity = await plugin.authenticate!(request);
      if (identity) return identity;
    }
  };
}
