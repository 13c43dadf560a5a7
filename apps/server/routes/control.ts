import type { Json } from "../../../mod.ts";
import { startAs, userOf } from "../access/caller.ts";
import { authorizeAnswer, forbidden, viewOfRun } from "../access/rules.ts";
import { giveAnswer } from "../answers.ts";
import { accepted, commandOf, keyOf } from "../receipts.ts";
import { json, type Route, route } from "../route.ts";
import { Accepted, Forked, Published, Result, Sent } from "../schemas/replies.ts";
import {
  AnswerRequest,
  ForkRequest,
  KeyHeaders,
  MessageHeaders,
  MessageRequest,
  PublishHeaders,
  PublishRequest,
  ResumeRequest,
  SignalHeaders,
  SignalRequest,
  UndoRequest,
} from "../schemas/requests.ts";

/** Each of these goes through the store, so it works on a run that another process has. */
export const CONTROL_ROUTES: readonly Route[] = [
  route({
    id: "answerWait",
    method: "post",
    path: "/runs/{id}/approvals/{wait_id}",
    summary: "Approve, edit or deny a tool call, or answer a question",
    access: "run:reader",
    body: AnswerRequest,
    headers: KeyHeaders,
    reply: { status: 202, description: "The answer is recorded, and the run goes on.", json: Accepted },
    refusals: [409],
    async handle(call) {
      const { host, caller, params: { id: runId, wait_id: id }, body } = call;
      const key = keyOf(call, "answer");
      await authorizeAnswer({ host, caller }, runId, {
        id,
        value: body.value,
        arguments: body.arguments ?? undefined,
      });
      await giveAnswer(host.troupe, runId, {
        id,
        approved: body.approved ?? undefined,
        arguments: body.arguments ?? undefined,
        value: body.value as Json | undefined,
        reason: body.reason ?? undefined,
        by: userOf(caller, body.by),
      }, key);
      return accepted(runId, await commandOf(call, runId, key));
    },
  }),
  route({
    id: "sendMessage",
    method: "post",
    path: "/runs/{id}/messages",
    summary: "Give a message to a run that is under way",
    access: "run:owner",
    body: MessageRequest,
    headers: MessageHeaders,
    reply: { status: 202, description: "The message is recorded.", json: Sent },
    refusals: [409],
    async handle({ host, params: { id: runId }, body, headers }) {
      const sent = await host.troupe.send(runId, body.message, {
        idempotencyKey: headers["idempotency-key"],
      });
      return json({ runId, ...sent }, { status: 202 });
    },
  }),
  route({
    id: "signalRun",
    method: "post",
    path: "/runs/{id}/signals/{name}",
    summary: "Send a signal to a run",
    access: "run:operator",
    body: SignalRequest,
    headers: SignalHeaders,
    reply: { status: 202, description: "The signal is kept until a wait takes it.", json: Accepted },
    refusals: [409],
    async handle(call) {
      const { host, params: { id: runId, name }, body, headers } = call;
      const key = { idempotencyKey: headers["idempotency-key"] };
      await host.troupe.queue.signal(runId, name, body.payload, { id: body.id ?? undefined, ...key });
      const command = await commandOf(
        call,
        runId,
        key,
        (each) => each.type === "signal" && each.name === name,
      );
      return accepted(runId, command);
    },
  }),
  route({
    id: "publishSignal",
    method: "post",
    path: "/signals/{name}",
    summary: "Send a signal to every run that waits for its key",
    access: "operator",
    body: PublishRequest,
    headers: PublishHeaders,
    reply: {
      status: 202,
      description: "The signal is kept for a week, and each run takes it once.",
      json: Published,
    },
    refusals: [409],
    async handle({ host: { troupe }, caller, params: { name }, body: { key, payload, labels }, headers }) {
      const published = await troupe.queue.publish(name, key, payload, {
        // It reaches the tenant that a run started by this caller would have.
        labels: startAs(caller, troupe, { labels }).labels,
        idempotencyKey: headers["idempotency-key"],
      });
      return json(published, { status: 202 });
    },
  }),
  route({
    id: "cancelRun",
    method: "post",
    path: "/runs/{id}/cancel",
    summary: "Cancel a run",
    access: "run:owner",
    reply: { description: "It has ended.", json: Result },
    refusals: [409],
    async handle(call) {
      const { host: { troupe }, params: { id } } = call;
      const view = viewOfRun(call, await troupe.runs.get(id));
      return json(view.result(await troupe.cancel(id)));
    },
  }),
  route({
    id: "resumeRun",
    method: "post",
    path: "/runs/{id}/resume",
    summary: "Carry on a run that failed, was cancelled or was interrupted",
    access: "run:owner",
    body: ResumeRequest,
    optionalBody: true,
    headers: KeyHeaders,
    reply: { status: 202, description: "It goes on in the background.", json: Accepted },
    refusals: [409, 429],
    async handle(call) {
      const { host, caller, params: { id: runId }, body: { limits: given } } = call;
      const key = keyOf(call, "resume");
      const first = await commandOf(call, runId, key);
      if (first) return accepted(runId, first);
      if (!caller.operator && (given || (await host.troupe.store.get(runId))?.status !== "failed")) {
        throw forbidden("Only an operator may change a run's limits, or resume one that has not failed.");
      }
      const limits = given
        ? {
          maxSteps: given.max_steps,
          tokens: given.tokens,
          costUsd: given.cost_usd,
          timeoutMs: given.timeout_ms,
        }
        : undefined;
      // Should an operator cancel the run meanwhile, a user's resume must not take that back.
      const status = caller.operator ? undefined : "failed";
      await host.enqueue(({ queue }) =>
        queue.resume(runId, { limits, status, ...key }).then(() => ({ runId }))
      );
      return accepted(runId, await commandOf(call, runId, key));
    },
  }),
  route({
    id: "undoRun",
    method: "post",
    path: "/runs/{id}/undo",
    summary: "Take back what a run that has ended did",
    access: "run:operator",
    headers: KeyHeaders,
    body: UndoRequest,
    optionalBody: true,
    reply: { status: 202, description: "It is undone in the background, newest first.", json: Accepted },
    refusals: [409, 422, 429],
    async handle(call) {
      const { host, params: { id: runId } } = call;
      const [key, by] = [keyOf(call, "undo"), userOf(call.caller, call.body.by)];
      await host.enqueue(({ queue }) => queue.undo(runId, { ...key, by }).then(() => ({ runId })));
      return accepted(runId, await commandOf(call, runId, key));
    },
  }),
  route({
    id: "forkRun",
    method: "post",
    path: "/runs/{id}/fork",
    summary: "Start a run that keeps another's outcomes up to a point",
    access: "run:operator",
    body: ForkRequest,
    headers: KeyHeaders,
    reply: { status: 202, description: "The new run goes on in the background.", json: Forked },
    refusals: [409, 429],
    async handle(call) {
      const { host, params, body } = call;
      const options = { ...body, ...keyOf(call, "fork"), by: userOf(call.caller, body.by) };
      return json(await host.enqueue(({ queue }) => queue.fork(params.id, options)), { status: 202 });
    },
  }),
];
