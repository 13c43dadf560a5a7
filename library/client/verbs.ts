import { ConfigurationError, conflict } from "../../core/data/errors.ts";
import { type Content, partsOf, textOf } from "../../core/data/message.ts";
import type { RunResult } from "../../core/data/result.ts";
import type { JsonInput } from "../../core/util/json.ts";
import type { Sent } from "../api/options.ts";
import type { RunInfo } from "../api/runs.ts";
import type { CallOptions, Client, RemoteStartOptions } from "./api.ts";
import { allowOnly } from "./options.ts";
import { type Receipt, remoteRun } from "./run.ts";
import { route, type Transport } from "./transport.ts";

type Verbs = Omit<Client, "runs" | "sessions" | "request">;
type Start = RemoteStartOptions & { readonly variables?: JsonInput };

const KEY = ["idempotencyKey"];
const CALL_KEYS = [...KEY, "signal", "onEvent"];
const START_KEYS = [...KEY, "session", "user", "labels", "variables", "attachments", "limits", "priority"];

/** What can be asked of a run. The server checks the keys of a body, and this checks those of the options. */
export function verbsOf(transport: Transport): Verbs {
  function post<Reply = Receipt>(path: string, body?: object, options?: CallOptions): Promise<Reply> {
    return transport.request("POST", path, { body, idempotencyKey: options?.idempotencyKey });
  }

  function start(name: string, message: Content, options: Start): Promise<Receipt> {
    const { session, user, labels, variables, attachments = [], limits, priority } = options;
    allowOnly(["maxSteps"], limits, "limits");
    return post("/runs", {
      name,
      message: textOf(message),
      attachments: [...partsOf(message).filter(({ type }) => type !== "text"), ...attachments],
      sessionId: session,
      userId: user,
      labels,
      variables,
      maxSteps: limits?.maxSteps,
      priority,
    }, options);
  }

  async function onlyWaitOf(runId: string): Promise<string> {
    const { status, waiting } = await transport.request<RunResult>("GET", route`/runs/${runId}`);
    const ids = waiting.filter(({ kind }) => ["approval", "in_doubt", "question"].includes(kind))
      .map(({ id }) => id);
    if (ids.length === 1) return ids[0];
    throw ids.length
      ? new ConfigurationError(`The run "${runId}" has ${ids.length} waits. Name one of: ${ids.join(", ")}.`)
      : conflict(`The run "${runId}" is ${status}, and waits for no answer.`);
  }

  return {
    run: (name: string, message: Content = "", options: Start & CallOptions = {}) =>
      remoteRun(transport, "", options, async () => {
        allowOnly([...START_KEYS, "signal", "onEvent"], options, "run");
        return { after: 0, ...await start(name, message, options) };
      }),
    answer: (runId, { id, ...answer }, options = {}) =>
      remoteRun(transport, runId, options, async () => {
        allowOnly(CALL_KEYS, options, "answer");
        // Sent again later, it would find the run's next wait.
        if (!id && options.idempotencyKey) {
          throw new ConfigurationError("An answer with a key needs its wait's id.");
        }
        return post(route`/runs/${runId}/approvals/${id ?? await onlyWaitOf(runId)}`, answer, options);
      }),
    signal: (runId, name, payload, options = {}) =>
      remoteRun(transport, runId, options, () => {
        allowOnly([...CALL_KEYS, "id"], options, "signal");
        return post(route`/runs/${runId}/signals/${name}`, { payload, id: options.id }, options);
      }),
    resume: (runId, options = {}) =>
      remoteRun(transport, runId, options, () => {
        allowOnly([...CALL_KEYS, "limits"], options, "resume");
        return post(route`/runs/${runId}/resume`, { limits: options.limits }, options);
      }),
    undo: (runId, options = {}) =>
      remoteRun(transport, runId, options, () => {
        allowOnly(CALL_KEYS, options, "undo");
        return post(route`/runs/${runId}/undo`, {}, options);
      }),
    fork: (sourceId, options) =>
      remoteRun(transport, "", options, async () => {
        allowOnly([...CALL_KEYS, "at"], options, "fork");
        const { runId } = await post(route`/runs/${sourceId}/fork`, { at: options.at }, options);
        const { parent } = await transport.request<RunInfo>("GET", route`/runs/${runId}`);
        return { runId, after: parent!.seq };
      }),
    async publish(name, key, payload, options): Promise<{ runIds: string[] }> {
      allowOnly([...KEY, "labels"], options, "publish");
      return await post(route`/signals/${name}`, { key, payload, labels: options?.labels }, options);
    },
    async send(runId, message, options): Promise<Sent> {
      allowOnly(KEY, options, "send");
      const { readBy } = await post<Sent>(route`/runs/${runId}/messages`, { message }, options);
      return { readBy };
    },
    cancel: async (runId) => await post(route`/runs/${runId}/cancel`),
    queue: {
      async submit(name: string, message: Content = "", options: Start = {}): Promise<string> {
        allowOnly(START_KEYS, options, "queue.submit");
        return (await start(name, message, options)).runId;
      },
    },
  };
}
