import type { RunInfo } from "../api/runs.ts";
import type { SessionOptions } from "../api/sessions.ts";
import type { RemoteRuns, RemoteSessions } from "./api.ts";
import { eventsOf } from "./events.ts";
import { allowOnly } from "./options.ts";
import { type RequestError, route, type Transport } from "./transport.ts";

const PAGE_KEYS = ["user", "after", "limit"];
const RUN_QUERY_KEYS = [
  ...PAGE_KEYS,
  "status",
  "name",
  "labels",
  "session",
  "idPrefix",
  "needsPerson",
  "since",
  "until",
];

export function runsOf(transport: Transport): RemoteRuns {
  return {
    get: async (runId) => await transport.request("GET", route`/runs/${runId}`),
    async list(filters = {}): Promise<RunInfo[]> {
      allowOnly(RUN_QUERY_KEYS, filters, "runs.list");
      const { user: userId, session: sessionId, labels = {}, ...rest } = filters;
      const query = {
        ...rest,
        userId,
        sessionId,
        label: Object.entries(labels).map((pair) => pair.join(":")),
      };
      return (await transport.request<{ runs: RunInfo[] }>("GET", "/runs", { query })).runs;
    },
    events(runId, options = {}): ReturnType<RemoteRuns["events"]> {
      allowOnly(["after", "follow", "signal"], options, "runs.events");
      return eventsOf(transport, runId, options);
    },
    request: async (runId, seq) => await transport.request("GET", route`/runs/${runId}/requests/${seq}`),
    stepInputs: async (runId, seq) => await transport.request("GET", route`/runs/${runId}/steps/${seq}`),
    export: async (runId) => await transport.request("GET", route`/runs/${runId}/export`),
    delete: async (runId) => await remove(transport, route`/runs/${runId}`),
  };
}

export function sessionsOf(transport: Transport): RemoteSessions {
  function whose(options: SessionOptions = {}): object {
    allowOnly(["user", "labels"], options, "sessions");
    return { userId: options.user, tenant: options.labels?.tenant };
  }

  return {
    get: async (id, options) =>
      await transport.request("GET", route`/sessions/${id}`, { query: whose(options) }),
    delete: async (id, options) => await remove(transport, route`/sessions/${id}`, whose(options)),
    async list(filters = {}): ReturnType<RemoteSessions["list"]> {
      allowOnly(PAGE_KEYS, filters, "sessions.list");
      const { user: userId, ...page } = filters;
      return await transport.request("GET", "/sessions", { query: { ...page, userId } });
    },
  };
}

/** It looks first, as a 404 to the DELETE may only mean that this is a repeat. */
async function remove(transport: Transport, path: string, query?: object): Promise<void> {
  await transport.request("GET", path, { query });
  await transport.request("DELETE", path, { query }).catch((error: RequestError) => {
    if (error.status !== 404) throw error;
  });
}
