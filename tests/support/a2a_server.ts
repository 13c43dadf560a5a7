import { AgentCard, Message, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from "@a2a-js/sdk";
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";
import { pause } from "./team.ts";

/**
 * The A2A SDK's own server, with an agent that does what its message says. A "slow" task stops in the middle until
 * `goOn` is called. `intercept` may answer a request in its place.
 */
export function a2aServer(
  { streaming = true, intercept = (_method?: string) => undefined, cardUrl = "" } = {},
) {
  const gate = Promise.withResolvers<void>();
  const [messages, cancelled, methods, logins] = [[], [], [], new Set()];
  const contexts = new Map<string, string>();
  const stops = new Map<string, () => void>();

  function status(bus, taskId, state, text?) {
    const message = text && { messageId: crypto.randomUUID(), role: "ROLE_AGENT", parts: [{ text }] };
    const update = {
      taskId,
      contextId: contexts.get(taskId),
      status: { state: `TASK_STATE_${state}`, message },
    };
    bus.publish(AgentEvent.statusUpdate(TaskStatusUpdateEvent.fromJSON(update)));
  }

  const executor = {
    async execute({ userMessage, taskId, contextId, task }, bus) {
      const { parts } = messages[messages.push(Message.toJSON(userMessage)) - 1];
      const said = parts.map(({ text, data }) => text ?? JSON.stringify(data) ?? "(file)").join(" | ");
      contexts.set(taskId, contextId);
      if (said === "quick") {
        const reply = { messageId: "m", role: "ROLE_AGENT", contextId, parts: [{ text: "At once." }] };
        return void bus.publish(AgentEvent.message(Message.fromJSON(reply)));
      }
      const write = (part, append = false) => {
        const update = { taskId, contextId, append, artifact: { artifactId: "a", parts: [part] } };
        bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
      };
      bus.publish(
        AgentEvent.task(
          task ?? Task.fromJSON({ id: taskId, contextId, status: { state: "TASK_STATE_SUBMITTED" } }),
        ),
      );
      // Meanwhile, a task that has been answered still shows its question.
      if (task) await pause(80);
      status(bus, taskId, "WORKING");
      if (said === "ask" || said === "again") return status(bus, taskId, "INPUT_REQUIRED", "Which order?");
      if (said === "fail") return status(bus, taskId, "FAILED", "Out of stock.");
      if (said === "json") write({ data: { order_no: 7 } });
      else if (said !== "slow") write({ text: `Heard ${said}` });
      else {
        write({ text: "One, " });
        await Promise.race([gate.promise, new Promise<void>((resolve) => stops.set(taskId, resolve))]);
        if (cancelled.includes(taskId)) return;
        write({ text: "two." }, true);
      }
      status(bus, taskId, "COMPLETED");
    },
    cancelTask(taskId, bus) {
      cancelled.push(taskId);
      status(bus, taskId, "CANCELED");
      return Promise.resolve(stops.get(taskId)?.());
    },
  };

  const closing = new AbortController();
  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, signal: closing.signal },
    async (request) => {
      logins.add(request.headers.get("authorization"));
      const body = request.method === "POST" ? await request.json() : undefined;
      methods.push(body?.method);
      const instead = await intercept(body?.method);
      if (instead || !body) return instead ?? Response.json(AgentCard.toJSON(card));
      const context = new ServerCallContext({ requestedVersion: request.headers.get("a2a-version") });
      const reply = await transport.handle(body, context);
      if (!(Symbol.asyncIterator in reply)) return Response.json(reply);
      const frames = new ReadableStream({
        async pull(stream) {
          const { done, value } = await reply.next().catch(() => ({ done: true, value: undefined }));
          if (done) stream.close();
          else stream.enqueue(new TextEncoder().encode(`data: ${JSON.stringify(value)}\n\n`));
        },
      });
      return new Response(frames, { headers: { "content-type": "text/event-stream" } });
    },
  );
  const url = `http://127.0.0.1:${server.addr.port}`;
  const card = AgentCard.fromJSON({
    name: "partner",
    supportedInterfaces: [{
      url: cardUrl || `${url}/rpc`,
      protocolBinding: "JSONRPC",
      protocolVersion: "1.0",
    }],
    capabilities: { streaming },
  });
  const transport = new JsonRpcTransportHandler(
    new DefaultRequestHandler(card, new InMemoryTaskStore(), executor),
  );
  return {
    ...{ url, messages, cancelled, methods, logins, goOn: gate.resolve },
    async [Symbol.asyncDispose]() {
      gate.resolve();
      closing.abort();
      await server.finished;
    },
  };
}
