import type { Authenticate, Plugin } from "../../core/contracts/plugin.ts";
import type { Untyped } from "../../core/contracts/tool.ts";
import { ConfigurationError } from "../../core/data/errors.ts";
import type { Step } from "../../core/team/definition.ts";
import { bareModel } from "../api/model.ts";
import type { RunRequest, TroupeOptions } from "../api/options.ts";
import { profilesOf } from "../api/profile.ts";
import type { Run } from "../api/run.ts";
import { isoTime } from "../api/run_query.ts";
import type { Troupe } from "../api/troupe.ts";
import { usageIn } from "../api/usage.ts";
import { withUserId } from "../api/user_filter.ts";
import { answer } from "../commands/answer.ts";
import { cancel } from "../commands/cancel.ts";
import { Family } from "../commands/family.ts";
import { fork } from "../commands/fork.ts";
import { publish } from "../commands/publish.ts";
import { resume } from "../commands/resume.ts";
import { send } from "../commands/send.ts";
import { signal } from "../commands/signal.ts";
import { start } from "../commands/start.ts";
import { direct } from "../commands/submit.ts";
import { undo } from "../commands/undo.ts";
import type { RunHandle } from "../driver/handle.ts";
import { Runner } from "../driver/runner.ts";
import { runnable } from "../embedding/mod.ts";
import { queueOf } from "../queue/mod.ts";
import { openReplay } from "../records/replay.ts";
import { runsOf } from "../records/runs.ts";
import { sessionsOf } from "../records/sessions.ts";
import { buildersOf } from "./builders.ts";
import { withLanguageModels } from "./language_models.ts";
import type { Setup } from "./setup.ts";
import { strict } from "./strict.ts";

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
  const runner = new Runner(team, store, options, Family);
  const workers = new Set<Promise<unknown>>();
  let closed: Promise<void> | undefined;

  function run(step: Step, request: RunRequest): RunHandle {
    const { runId = crypto.randomUUID() } = request;
    return direct(runner, runId, request, ({ client }) => start(runner, runId, step, request, client));
  }

  async function shutDown(): Promise<void> {
    await runner.close();
    await Promise.allSettled(workers);
    await setup.dispose();
  }

  const troupe: Troupe = {
    run: (step, message = "", options = {}) => run(step, { ...options, message }) as Run<Untyped>,
    resume: (runId, options = {}) =>
      direct(runner, runId, options, (sender) => resume(runner, runId, sender)),
    answer: (runId, given, options = {}) =>
      direct(runner, runId, options, (sender) => answer(runner, runId, given, sender)),
    signal: (runId, name, payload = null, options = {}) =>
      direct(runner, runId, options, (sender) => signal(runner, runId, name, payload, sender)),
    publish: (name, key, payload = null, options = {}) => publish(runner, name, key, payload, options, true),
    send: (runId, message, options = {}) => send(runner, runId, message, options),
    undo: (runId, { by, ...options } = {}) =>
      direct(runner, runId, options, (sender) => undo(runner, runId, sender, { by })),
    cancel: (runId) => cancel(runner, runId),
    fork: (sourceId, { at, by, runId = crypto.randomUUID(), ...options }) =>
      direct(runner, runId, options, (sender) => fork(runner, sourceId, at, runId, sender, by)),
    replay: (exported, options = {}) => openReplay(runner, exported, options),
    async reply(agent, message, options) {
      const { type, name } = team.resolve(agent);
      if (type !== "agent") {
        throw new ConfigurationError(`Only an agent gives one reply, and "${name}" is none.`);
      }
      const replying = run(agent, { ...options, message, oneReply: true });
      await replying.text();
      return (await replying.ending).state!.messages.findLast(({ role }) => role === "assistant")!;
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
      return runnable(runner, team.declare(definition));
    }),
    get: (name) => runnable(runner, team.resolve(name)),
    list: () => profilesOf(team, options.model),
    schedules: async () => (await import("../queue/schedules.ts")).schedulesOf(runner),
    check: () => setup.check(),
    plan: async () => (await import("../records/plan.ts")).plan(runner),
    chart: async (step) => (await analysis()).chartOf(team, step),
    diagram: async (step) => (await analysis()).toMermaid(await troupe.chart(step)),
    async usage(query) {
      if (!/^(user|name|model|day|labels\..+)$/.test(query?.by)) {
        throw new ConfigurationError(
          `Usage goes by user, name, model, day or labels.KEY, not ${JSON.stringify(query?.by)}.`,
        );
      }
      const [since, until] = [query.since, query.until].map(isoTime);
      return { rows: await usageIn(store, { ...withUserId(query), since, until }) };
    },
    audit: async (filters = {}) =>
      (await import("../records/audit.ts")).audit(store, filters, setup.encryption),
    erase: async (options) => (await import("../records/erase.ts")).erase(runner, options, setup.encryption),
    encryptStore: () => setup.encryptStore(),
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
