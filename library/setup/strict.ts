import type { Untyped } from "../../core/contracts/tool.ts";
import { MODEL_KEYS } from "../../core/team/keys.ts";
import { type KeysOf, type KnownKeys, requireKnownKeys } from "../../core/util/keys.ts";
import {
  ANSWER_KEYS,
  DRIVE_KEYS,
  RUN_FILTER_KEYS,
  RUN_KEYS,
  SELECTION_KEYS,
  SESSION_KEYS,
  SUBMIT_KEYS,
} from "../api/option_keys.ts";
import type { Troupe } from "../api/troupe.ts";

type Method = (...args: Untyped[]) => unknown;

/** The keys of a method's arguments, by position. They follow its signature, so the compiler keeps them complete. */
type ArgumentKeys<Given extends Method> = {
  readonly [At in keyof Parameters<Given> & `${number}`]?: KeysOf<
    Exclude<Parameters<Given>[At], string | undefined>
  >;
};

/** Makes a method refuse unknown keys. */
type Guard = <Given extends Method>(name: string, method: Given, keys: NoInfer<ArgumentKeys<Given>>) => Given;

/** `fail` gives the error in the form that the method has its errors in. */
function guard(fail: (error: unknown) => unknown): Guard {
  return (name, method, keys) => {
    const lists = Object.entries(keys) as [string, KnownKeys][];
    return ((...args) => {
      try {
        for (const [at, known] of lists) requireKnownKeys(args[Number(at)], known, name);
      } catch (error) {
        return fail(error);
      }
      return method(...args);
    }) as typeof method;
  };
}

const rejecting = guard((error) => Promise.reject(error));
const throwing = guard((error) => {
  throw error;
});

/** The same Troupe, whose methods refuse an unknown option. `refusedRun` makes a run whose result rejects. */
export function strict(troupe: Troupe, refusedRun: (error: unknown) => unknown): Troupe {
  const { runs, sessions, queue } = troupe;
  const running = guard(refusedRun);
  return {
    ...troupe,
    run: running("run", troupe.run, { 2: RUN_KEYS }),
    resume: running("resume", troupe.resume, { 1: { ...DRIVE_KEYS, status: true } }),
    answer: running("answer", troupe.answer, { 1: ANSWER_KEYS, 2: DRIVE_KEYS }),
    signal: running("signal", troupe.signal, { 3: { ...DRIVE_KEYS, idempotencyKey: true, id: true } }),
    publish: rejecting("publish", troupe.publish, { 3: { labels: true, idempotencyKey: true } }),
    send: rejecting("send", troupe.send, { 2: { idempotencyKey: true } }),
    undo: running("undo", troupe.undo, { 1: { ...DRIVE_KEYS, by: true } }),
    fork: running("fork", troupe.fork, { 1: { ...DRIVE_KEYS, at: true, runId: true, by: true } }),
    replay: running("replay", troupe.replay, { 1: { tools: true, onEvent: true, step: true, signal: true } }),
    reply: rejecting("reply", troupe.reply, { 2: RUN_KEYS }),
    batch: rejecting("batch", troupe.batch, {
      2: {
        out: true,
        concurrency: true,
        budgetUsd: true,
        queue: true,
        priority: true,
        signal: true,
        onProgress: true,
        limits: true,
        model: true,
        tools: true,
        user: true,
        labels: true,
      },
    }),
    usage: rejecting("usage", troupe.usage, {
      0: { by: true, since: true, until: true, user: true, tenant: true, labels: true },
    }),
    audit: rejecting("audit", troupe.audit, {
      0: {
        action: true,
        by: true,
        runId: true,
        status: true,
        name: true,
        user: true,
        labels: true,
        since: true,
        until: true,
        after: true,
        limit: true,
      },
    }),
    erase: rejecting("erase", troupe.erase, { 0: { user: true, labels: { tenant: true }, by: true } }),
    model: throwing("model", troupe.model, { 0: MODEL_KEYS }),
    runs: {
      ...runs,
      list: rejecting("runs.list", runs.list, { 0: RUN_FILTER_KEYS }),
      resume: rejecting("runs.resume", runs.resume, { 0: SELECTION_KEYS }),
      cancel: rejecting("runs.cancel", runs.cancel, { 0: SELECTION_KEYS }),
      export: rejecting("runs.export", runs.export, { 1: { by: true } }),
      events: throwing("runs.events", runs.events, {
        1: { after: true, follow: true, catchUp: true, signal: true },
      }),
    },
    sessions: {
      ...sessions,
      get: rejecting("sessions.get", sessions.get, { 1: SESSION_KEYS }),
      list: rejecting("sessions.list", sessions.list, {
        0: { user: true, labels: true, until: true, after: true, limit: true },
      }),
      delete: rejecting("sessions.delete", sessions.delete, { 1: SESSION_KEYS }),
      compact: running("sessions.compact", sessions.compact, { 2: { ...DRIVE_KEYS, ...SESSION_KEYS } }),
    },
    queue: {
      ...queue,
      submit: rejecting("queue.submit", queue.submit, { 2: SUBMIT_KEYS }),
      answer: rejecting("queue.answer", queue.answer, { 1: ANSWER_KEYS, 2: { idempotencyKey: true } }),
      undo: rejecting("queue.undo", queue.undo, { 1: { by: true, idempotencyKey: true } }),
      signal: rejecting("queue.signal", queue.signal, { 3: { idempotencyKey: true, id: true } }),
      publish: rejecting("queue.publish", queue.publish, { 3: { labels: true, idempotencyKey: true } }),
      resume: rejecting("queue.resume", queue.resume, {
        1: { limits: true, status: true, idempotencyKey: true },
      }),
      fork: rejecting("queue.fork", queue.fork, {
        1: { at: true, runId: true, by: true, idempotencyKey: true },
      }),
      stats: rejecting("queue.stats", queue.stats, { 0: { tenant: true } }),
      work: rejecting("queue.work", queue.work, { 0: { concurrency: true, signal: true, graceMs: true } }),
      drain: rejecting("queue.drain", queue.drain, {
        0: { concurrency: true, signal: true, timeoutMs: true },
      }),
    },
  };
}
