import {
  AgentCard,
  type ListTasksRequest,
  type ListTasksResponse,
  type StreamResponse,
  type Task,
  TaskState,
} from "@a2a-js/sdk";
import {
  type A2AError,
  PushNotificationNotSupportedError,
  RequestMalformedError,
  TaskNotCancelableError,
  UnsupportedOperationError,
} from "@a2a-js/sdk/errors";
import type { A2ARequestHandler } from "@a2a-js/sdk/server";
import { type RunInfo, TroupeError } from "../../../mod.ts";
import { hasEnded } from "../../statuses.ts";
import { authorize, readableBy } from "../access/rules.ts";
import { listFor } from "../routes/runs.ts";
import { Id } from "../schemas/common.ts";
import { type A2aCall, cardOf } from "./card.ts";
import { deliver } from "./messages.ts";
import { findRun, stateOf, taskOf } from "./tasks.ts";
import { updatesOf } from "./updates.ts";

const PAGE_SIZE = 50;
const LARGEST_PAGE = 100;

/** A2A's methods, over runs: there is no store of tasks. `left` aborts once the client has gone. */
export function handlerOf(
  call: A2aCall,
  left: AbortSignal,
  explain: (cause: unknown) => A2AError,
): A2ARequestHandler {
  const noPush = (): Promise<never> => Promise.reject(new PushNotificationNotSupportedError());
  const read = async (id: string): Promise<Task> => await taskOf(call, await findRun(call, id));

  function explained<Params, Result>(
    method: (params: Params) => Promise<Result>,
  ): (params: Params) => Promise<Result> {
    return (params) => method(params).catch((cause) => Promise.reject(explain(cause)));
  }

  return {
    getAgentCard: () => Promise.resolve(AgentCard.fromJSON(cardOf(call))),
    sendMessage: explained(async (request) => {
      const runId = await deliver(call, request);
      if (!request.configuration?.returnImmediately) {
        for await (const _update of updatesOf(call, runId, left));
      }
      return await read(runId);
    }),
    async *sendMessageStream(request): AsyncGenerator<StreamResponse> {
      yield* updatesOf(call, await deliver(call, request), left);
    },
    async *resubscribe({ id }): AsyncGenerator<StreamResponse> {
      const run = await findRun(call, id);
      if (hasEnded(run.status)) throw new UnsupportedOperationError(`The task "${id}" has ended.`);
      yield* updatesOf(call, run.runId, left);
    },
    getTask: explained(({ id }) => read(id)),
    listTasks: explained((request) => listTasks(call, request)),
    cancelTask: explained(async ({ id }) => {
      const { runId } = await findRun(call, id);
      await authorize("run:owner", call, { id: runId });
      await call.host.troupe.cancel(runId).catch((error) => {
        throw error instanceof TroupeError && error.code === "conflict"
          ? new TaskNotCancelableError(error.message)
          : error;
      });
      return await read(runId);
    }),
    getAuthenticatedExtendedAgentCard: () =>
      Promise.reject(new UnsupportedOperationError("There is no other card.")),
    createTaskPushNotificationConfig: noPush,
    getTaskPushNotificationConfig: noPush,
    listTaskPushNotificationConfigs: noPush,
    deleteTaskPushNotificationConfig: noPush,
  };
}

async function listTasks(call: A2aCall, request: ListTasksRequest): Promise<ListTasksResponse> {
  const {
    contextId,
    status,
    pageSize = PAGE_SIZE,
    pageToken,
    statusTimestampAfter = "1970",
    includeArtifacts,
  } = request;
  const since = Date.parse(statusTimestampAfter);
  if (!Number.isInteger(pageSize) || pageSize < 1 || pageSize > LARGEST_PAGE) {
    throw new RequestMalformedError(`pageSize must be from 1 to ${LARGEST_PAGE}.`);
  }
  if (Number.isNaN(since)) {
    throw new RequestMalformedError("statusTimestampAfter must be a time in ISO 8601.");
  }
  if (status === TaskState.UNRECOGNIZED) {
    throw new RequestMalformedError("status must be the state of a task.");
  }
  if ([contextId, pageToken].some((id) => id && !Id.safeParse(id).success)) {
    throw new RequestMalformedError("contextId and pageToken must be as this server gave them.");
  }

  const { caller, params: { name } } = call;
  // A session is one user's, so a context means the caller's own.
  const whose = contextId
    ? { session: contextId, user: caller.userId ?? null, tenant: caller.labels.tenant ?? null }
    : readableBy(caller, {});
  const fits = (run: RunInfo): boolean =>
    (!status || stateOf(run) === status) && Date.parse(run.updatedAt) >= since;
  const found = await listFor(call, { ...whose, name, after: pageToken || undefined }, pageSize + 1, fits);
  const page = await Promise.all(found.slice(0, pageSize).map((run) => taskOf(call, run)));
  return {
    tasks: includeArtifacts ? page : page.map((task) => ({ ...task, artifacts: [] })),
    nextPageToken: found.length > pageSize ? page.at(-1)!.id : "",
    pageSize,
    // Nothing counts runs, so this says only how many there are at least.
    totalSize: found.length,
  };
}
