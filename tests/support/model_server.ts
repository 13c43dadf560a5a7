// A scripted model on loopback, which speaks Chat Completions, Responses, Anthropic's Messages and Gemini.
//
//   await using model = await startModelServer(({ n }) => n ? "Done." : { calls: [["ping", {}]] });
//   const providers = { mock: { base_url: model.url, api: "chat" } };
// deno-lint-ignore-file no-explicit-any
import { Buffer } from "node:buffer";
import { createServer } from "node:http";

export type Api = "chat" | "responses" | "anthropic" | "gemini";

export interface Received {
  /** Counted from 0. */
  n: number;
  api: Api;
  path: string;
  headers: Record<string, any>;
  raw: string;
  body: any;
  /** The texts of the tool results in the conversation. */
  results: string[];
  /** Resolves when the response ends, or the client hangs up. */
  closed: Promise<void>;
}

export interface Said {
  text?: string;
  thinking?: string;
  calls?: [name: string, args?: object][];
  /** Ends as a reply that ran out of tokens does. */
  cutOff?: boolean;
}

export interface Reply extends Said {
  /** Events to send instead. A string is sent as it is, followed by a blank line. */
  frames?: (object | string)[];
  /** What follows the events. `reset` drops the connection, and with no frames does so before answering. */
  end?: "close" | "stall" | "reset";
  status?: number;
  headers?: Record<string, string>;
  /** A body to send instead of events: JSON, unless it is a string or bytes. */
  body?: unknown;
}

export type Script = (
  request: Received,
) => string | Reply | Promise<string | Reply>;

/** Every scripted reply reports 100 tokens in, of which 40 were cached, and 10 out. */
export async function startModelServer(script: Script) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => undefined);
    if (!chunks) return;
    const raw = Buffer.concat(chunks).toString();
    const path = incoming.url!;
    const api = apiOf(path);
    const body = JSON.parse(raw);
    const closed = new Promise<void>((resolve) => response.on("close", resolve));
    const request = {
      n: requests.length,
      api,
      path,
      headers: incoming.headers,
      raw,
      body,
      closed,
    };
    requests.push({ ...request, results: RESULTS[api](body) });

    const answer = await script(requests[request.n]);
    const reply = typeof answer === "string" ? { text: answer } : answer;
    if (reply.end === "reset" && !reply.frames) {
      return void incoming.socket.destroy();
    }
    if (reply.status || reply.body) {
      const {
        status = 200,
        headers,
        body = { error: { message: "Scripted failure." } },
      } = reply;
      response.writeHead(status, {
        "content-type": "application/json",
        ...headers,
      });
      return void response.end(
        typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body),
      );
    }
    response.writeHead(200, {
      "content-type": "text/event-stream",
      ...reply.headers,
    });
    const events = (reply.frames ?? framesOf(api, reply, request.n)).map(
      asEvent,
    ).join("");
    if (reply.end === "stall") response.write(events);
    else if (reply.end === "reset") {
      response.write(events, () => incoming.socket.destroy());
    } else response.end(events);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  const url = `http://127.0.0.1:${(server.address() as any).port}`;
  return { url, requests, close, [Symbol.asyncDispose]: close };
}

export function asEvent(frame: any): string {
  if (typeof frame === "string") return `${frame}\n\n`;
  return `${frame.type ? `event: ${frame.type}\n` : ""}data: ${JSON.stringify(frame)}\n\n`;
}

/** One Chat Completions event. */
export function chatChunk(delta: object, finish_reason: string | null = null) {
  return {
    object: "chat.completion.chunk",
    choices: [{ index: 0, delta, finish_reason }],
  };
}

/** The events of a whole reply, for tests that then cut or change them. */
export function framesOf(
  api: Api,
  { text = "", thinking = "", calls = [], cutOff = false }: Said,
  n = 0,
): any[] {
  const numbered = calls.map(([name, args = {}], index) => ({
    id: `call_${n}_${index}`,
    name,
    args,
  }));
  return FRAMES[api]({ text, thinking, calls: numbered, cutOff });
}

function apiOf(path: string): Api {
  if (path.includes("/chat/completions")) return "chat";
  if (path.includes("/responses")) return "responses";
  return path.includes(":streamGenerateContent") ? "gemini" : "anthropic";
}

const plain = (content: any) =>
  typeof content === "string" ? content : content.map((part: any) => part.text ?? "").join("");

const RESULTS: Record<Api, (body: any) => string[]> = {
  chat: ({ messages }) =>
    messages.filter((turn: any) => turn.role === "tool").map((turn: any) => plain(turn.content)),
  responses: ({ input }) =>
    [input].flat().filter((item) => "output" in Object(item)).map((item) => plain(item.output)),
  anthropic: ({ messages }) =>
    messages.flatMap((turn: any) => turn.content).filter((block: any) => block.type === "tool_result")
      .map((block: any) => plain(block.content)),
  gemini: ({ contents }) =>
    contents.flatMap((turn: any) => turn.parts)
      .flatMap((part: any) => Object.values(part.functionResponse?.response ?? {})),
};

const words = (text: string) => text.split(/(?<= )/).filter(Boolean);
const argumentPieces = (args: object) => JSON.stringify(args).split(/(?<=:)/);

type Whole = {
  text: string;
  thinking: string;
  calls: { id: string; name: string; args: object }[];
  cutOff: boolean;
};

const FRAMES: Record<Api, (reply: Whole) => (object | string)[]> = {
  chat: ({ text, thinking, calls, cutOff }) => [
    ...words(thinking).map((reasoning_content) => chatChunk({ reasoning_content })),
    ...words(text).map((content) => chatChunk({ content })),
    ...calls.flatMap(({ id, name, args }, index) => [
      chatChunk({
        tool_calls: [{ index, id, type: "function", function: { name } }],
      }),
      ...argumentPieces(args).map((piece) =>
        chatChunk({ tool_calls: [{ index, function: { arguments: piece } }] })
      ),
    ]),
    chatChunk({}, cutOff ? "length" : calls.length ? "tool_calls" : "stop"),
    {
      choices: [],
      usage: {
        prompt_tokens: 100,
        completion_tokens: 10,
        prompt_tokens_details: { cached_tokens: 40 },
      },
    },
    "data: [DONE]",
  ],

  responses({ text, thinking, calls, cutOff }) {
    const output: any[] = [];
    const done = (
      item: object,
    ) => (output.push(item), { type: "response.output_item.done", item });
    const usage = {
      input_tokens: 100,
      output_tokens: 10,
      input_tokens_details: { cached_tokens: 40 },
    };
    const content = [{ type: "output_text", text }];
    return [
      { type: "response.created", response: {} },
      ...words(thinking).map((delta) => ({
        type: "response.reasoning_summary_text.delta",
        delta,
      })),
      ...thinking
        ? [
          done({
            type: "reasoning",
            id: "rs_1",
            summary: [],
            encrypted_content: "SIGNED",
          }),
        ]
        : [],
      ...words(text).map((delta) => ({
        type: "response.output_text.delta",
        delta,
      })),
      ...text ? [done({ type: "message", id: "msg_1", role: "assistant", content })] : [],
      ...calls.map(({ id, name, args }) =>
        done({
          type: "function_call",
          id: `fc_${id}`,
          call_id: id,
          name,
          arguments: JSON.stringify(args),
        })
      ),
      {
        type: cutOff ? "response.incomplete" : "response.completed",
        response: { output, usage },
      },
    ];
  },

  anthropic({ text, thinking, calls, cutOff }) {
    let blocks = 0;
    const block = (
      content_block: object,
      deltas: object[],
      index = blocks++,
    ) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ];
    const thoughts = words(thinking).map((thinking) => ({
      type: "thinking_delta",
      thinking,
    }));
    const signature = { type: "signature_delta", signature: "SIGNED" };
    const stop_reason = cutOff ? "max_tokens" : calls.length ? "tool_use" : "end_turn";
    const usage = {
      input_tokens: 60,
      cache_read_input_tokens: 40,
      output_tokens: 1,
    };
    return [
      {
        type: "message_start",
        message: { role: "assistant", content: [], usage },
      },
      ...thinking
        ? block({ type: "thinking", thinking: "", signature: "" }, [
          ...thoughts,
          signature,
        ])
        : [],
      ...text
        ? block(
          { type: "text", text: "" },
          words(text).map((text) => ({ type: "text_delta", text })),
        )
        : [],
      ...calls.flatMap(({ id, name, args }) =>
        block(
          { type: "tool_use", id, name, input: {} },
          argumentPieces(args).map((partial_json) => ({
            type: "input_json_delta",
            partial_json,
          })),
        )
      ),
      {
        type: "message_delta",
        delta: { stop_reason },
        usage: { input_tokens: null, output_tokens: 10 },
      },
      { type: "message_stop" },
    ];
  },

  gemini({ text, thinking, calls, cutOff }) {
    const frame = (parts: object[], finishReason?: string) => ({
      candidates: [{ content: { role: "model", parts }, finishReason }],
    });
    const callParts = calls.map(({ name, args }, index) => ({
      functionCall: { name, args },
      thoughtSignature: index ? undefined : "SIGNED",
    }));
    const usageMetadata = {
      promptTokenCount: 100,
      cachedContentTokenCount: 40,
      candidatesTokenCount: 7,
      thoughtsTokenCount: 3,
    };
    return [
      ...words(thinking).map((text) => frame([{ text, thought: true }])),
      ...words(text).map((text) => frame([{ text }])),
      { ...frame(callParts, cutOff ? "MAX_TOKENS" : "STOP"), usageMetadata },
    ];
  },
};
