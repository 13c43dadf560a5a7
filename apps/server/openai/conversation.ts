import type { Content, MessageInit } from "../../../mod.ts";
import { viewOf } from "../../view/mod.ts";
import { audienceOf, type Caller, startAs } from "../access/caller.ts";
import { HttpError } from "../errors.ts";
import type { Call } from "../route.ts";
import { AnswerStream, type Dialect } from "./answer_stream.ts";

/** What the requests of both APIs have. */
export interface Asked {
  readonly model: string;
  readonly stream?: boolean | null;
  readonly user?: string | null;
}

/** A message of the conversation that a client keeps. */
export interface Turn {
  readonly role: "system" | "developer" | "user" | "assistant";
  readonly content: Content;
}

/** Whether a conversation has a message to answer. Instructions may come after it. */
export function endsWithUser(
  items: readonly { role?: string; content?: { length: number } | null }[],
): boolean {
  const last = items.findLast(({ role }) => role !== "system" && role !== "developer");
  return last?.role === "user" && Boolean(last.content?.length);
}

/** Runs a conversation, whose last turn of the user's is the run's message. A client that leaves cancels the run. */
export async function converse(
  { host, caller, request, body: { model, stream, user } }: Call<Asked, unknown, unknown>,
  turns: readonly Turn[],
  dialectFor: (runId: string) => Dialect,
): Promise<Response> {
  const runId = crypto.randomUUID();
  const dialect = dialectFor(runId);
  const view = viewOf(host.troupe, audienceOf(caller));
  const last = turns.findLast(({ role }) => role === "user")!;
  const { content } = last;
  const messages = turns.filter((turn) => turn !== last && turn.content.length).map((turn) =>
    toMessage(turn, caller)
  );
  const options = { runId, messages, ...startAs(caller, host.troupe, { user: user || undefined }) };
  const explain = (error: unknown): HttpError => asFinal(host.explain(error, caller), request);
  if (!stream) {
    const run = await host.start(model, content, { ...options, signal: request.signal });
    return Response.json(
      await run.result.then((result) => dialect.whole(view.result(result))).catch((error) =>
        Promise.reject(explain(error))
      ),
    );
  }
  const answer = new AnswerStream(request, host.troupe, model, dialect);
  const run = await host.start(model, content, {
    ...options,
    signal: answer.events.left,
    onEvent: (event) => answer.hear(view.event(event)),
  });
  run.result.then((result) => answer.finish(view.result(result))).catch((error) =>
    answer.fail(explain(error))
  );
  return answer.events.toResponse();
}

/**
 * To ask again would start another run, and repeat what this one did. The AI SDK ignores `x-should-retry`: it asks
 * again after a 409 or a 5xx, and where a stream's error has a code such as `provider_rate_limit`.
 */
function asFinal(error: HttpError, { headers }: Request): HttpError {
  if (!/\bai-sdk\b/.test(headers.get("user-agent") ?? "")) return error;
  return new HttpError(424, error.status === 409 ? error.code : "run_failed", error.message, error.extras);
}

/** Prompts are for operators, so a user's instructions count as that user's own words. */
function toMessage({ role, content }: Turn, { operator }: Caller): MessageInit {
  if (role === "user" || role === "assistant") return { role, content };
  return { role: operator ? "system" : "user", content };
}
