// The model of every subject. It prints its address, and serves until its standard input closes.

import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import process from "node:process";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { answerPieces, itemsFoundIn, scriptIn, TOOL } from "../task.ts";
import { anthropicEvents } from "./anthropic.ts";
import { chatCompletion, chatEvents } from "./chat.ts";
import { geminiEvents } from "./gemini.ts";
import type { Reply } from "./reply.ts";
import { responsesEvents } from "./responses.ts";

let calls = 0;

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const path = request.url!;
  if (path === "/calls") return void response.end(String(calls));
  calls++;
  const body = await text(request);
  const script = scriptIn(body);
  if (!script) throw new Error("The request has lost its prompt.");
  if (!body.includes(TOOL.description)) {
    throw new Error("The request does not declare the tool.");
  }
  const found = itemsFoundIn(body);
  if (found.some((item, index) => item !== index)) {
    throw new Error("The request has a gap in its history.");
  }

  const inputTokens = Math.ceil(body.length / 4);
  const reply: Reply = found.length < script.steps - 1
    ? { inputTokens, pieces: [], call: { id: `call_${found.length}`, args: { item: found.length } } }
    : { inputTokens, pieces: answerPieces(script.words) };
  if (script.latencyMs) await sleep(script.latencyMs);

  const whole = path.endsWith("/chat/completions") &&
    !body.includes('"stream":true');
  response.writeHead(200, { "content-type": whole ? "application/json" : "text/event-stream" });
  response.end(whole ? JSON.stringify(chatCompletion(reply)) : eventsFor(path, reply).join(""));
}

function eventsFor(path: string, reply: Reply): string[] {
  if (path.endsWith("/chat/completions")) return chatEvents(reply);
  if (path.endsWith("/responses")) return responsesEvents(reply);
  return path.includes(":streamGenerateContent") ? geminiEvents(reply) : anthropicEvents(reply);
}

// Idle connections stay open, so that a slow subject never meets one that is closing.
const server = createServer(
  { keepAliveTimeout: 600_000 },
  (request, response) => {
    serve(request, response).catch(({ message }) => {
      response.writeHead(400, { "content-type": "application/json" });
      response.end(JSON.stringify({ error: { message } }));
    });
  },
);
server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }, () => {
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
});
process.stdin.on("end", () => process.exit()).resume();
