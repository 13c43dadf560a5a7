import { startAs } from "../access/caller.ts";
import { requireName } from "../names.ts";
import { type Call, type Route, route } from "../route.ts";
import { conversationOf } from "./conversation.ts";
import { answerOf, finishReasonOf, headOf, usageOf } from "./replies.ts";
import { ChatCompletion, ChatRequest, Model, ModelList } from "./schemas.ts";
import { ChunkStream } from "./stream.ts";

type Chat = Call<ChatRequest, unknown, unknown>;

export const OPENAI_ROUTES: readonly Route[] = [
  route({
    id: "listModels",
    method: "get",
    path: "/v1/models",
    summary: "List the agents and workflows as models",
    access: "user",
    reply: { description: "The models.", json: ModelList },
    handle: ({ host }) =>
      Response.json({ object: "list", data: host.troupe.list().map(({ name }) => modelOf(name)) }),
  }),
  route({
    id: "getModel",
    method: "get",
    path: "/v1/models/{name}",
    summary: "Get an agent or a workflow as a model",
    access: "user",
    reply: { description: "The model.", json: Model },
    handle({ host, params: { name } }) {
      requireName(host.troupe, name, "agent", "workflow");
      return Response.json(modelOf(name));
    },
  }),
  route({
    id: "createChatCompletion",
    method: "post",
    path: "/v1/chat/completions",
    summary: "Chat with an agent or a workflow",
    access: "user",
    body: ChatRequest,
    reply: {
      description: "The answer, or with `stream` its chunks.",
      json: ChatCompletion,
      type: "text/event-stream",
    },
    refusals: [404, 409, 429],
    handle(chat) {
      requireName(chat.host.troupe, chat.body.model, "agent", "workflow");
      return chat.body.stream ? streamCompletion(chat) : complete(chat);
    },
  }),
];

function modelOf(id: string): object {
  return { id, object: "model", created: Math.floor(performance.timeOrigin / 1000), owned_by: "troupe" };
}

async function complete({ host, caller, request: { signal }, body }: Chat): Promise<Response> {
  const { message, messages } = conversationOf(body.messages, caller);
  const run = await host.start(body.model, message, {
    messages,
    ...startAs(caller, host.troupe, { user: body.user }),
    signal,
  });
  const result = await run.result;
  const answer = { role: "assistant", content: answerOf(result), refusal: null };
  return Response.json({
    ...headOf("chat.completion", run.id, body.model),
    choices: [{ index: 0, message: answer, logprobs: null, finish_reason: finishReasonOf(result) }],
    usage: usageOf(result),
  });
}

async function streamCompletion({ host, caller, request, body }: Chat): Promise<Response> {
  const { message, messages } = conversationOf(body.messages, caller);
  const runId = crypto.randomUUID();
  const chunks = new ChunkStream(request, host.troupe, runId, body);
  const run = await host.start(body.model, message, {
    runId,
    messages,
    ...startAs(caller, host.troupe, { user: body.user }),
    signal: chunks.events.left,
    onEvent: (event) => chunks.hear(event),
  });
  run.result.then((result) => chunks.finish(result)).catch((error) => chunks.fail(host.explain(error)));
  return chunks.events.toResponse();
}
