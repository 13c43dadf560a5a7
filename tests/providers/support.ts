// deno-lint-ignore-file no-explicit-any
import { Buffer } from "node:buffer";
import { crc32 } from "node:zlib";
import { createMessage } from "../../core/data/message.ts";
import { builtinProviders } from "../../providers/mod.ts";
import { memoryStore } from "../../plugins/stores/memory.ts";
import { Limiters } from "../../providers/policy/limiters.ts";
import { withPolicy } from "../../providers/policy/mod.ts";
import { type Api, type Reply, type Script, startModelServer } from "../support/model_server.ts";

export const APIS: Api[] = ["chat", "responses", "anthropic", "gemini"];

export const user = (content: any) => createMessage({ role: "user", content });
export const assistant = (content: string, toolCalls?: any[]) =>
  createMessage({ role: "assistant", content, toolCalls });
export const call = (id: string, name = "ping", args = {}) => ({ id, name, arguments: args });
export const result = ({ id, name }: any, content: any, isError?: boolean) =>
  createMessage({ role: "tool", toolCallId: id, toolName: name, content, isError });
export const tool = (
  name: string,
  parameters: any = { type: "object" },
  description = "A tool.",
) => ({ name, description, parameters });

/** A reply as the agent would record it. */
export const turnOf = (reply: any, provider = "mock", model = "m") =>
  createMessage({
    role: "assistant",
    content: reply.text,
    toolCalls: reply.toolCalls.length
      ? reply.toolCalls.map((each: any, index: number) => ({ ...each, id: each.id || `made_${index}` }))
      : undefined,
    native: reply.native &&
      { provider, model, payload: JSON.parse(JSON.stringify(reply.native)) },
  });

export const requestOf = (request: any = {}) => ({
  model: "m",
  system: "Be brief.",
  messages: [user("Hello")],
  tools: [],
  maxTokens: 4096,
  settings: {},
  ...request,
});

export function listener(signal = new AbortController().signal) {
  const heard = { text: "", thinking: "", retries: [] as any[] };
  const stream = {
    signal,
    text: (piece: string) => void (heard.text += piece),
    thinking: (piece: string) => void (heard.thinking += piece),
    alive() {},
    retrying(error: any, delayMs: number) {
      heard.retries.push({ ...error, delayMs });
      heard.text = heard.thinking = "";
    },
  };
  return { heard, stream };
}

/** The limiters of one process. */
export const limitersOn = (store = memoryStore(), warn = (_message) => {}) => new Limiters(() => store, warn);

/** The built-in providers, each under the policy, with only these variables set. */
export function providersWith(settings: any = {}, env: Record<string, string> = {}) {
  const secrets: string[] = [];
  const warnings = new Set<string>();
  const host = {
    env: (name: string) => env[name],
    secret: (value: string) => void secrets.push(value),
    warn: (message: string) => void warnings.add(message),
  };
  const limiters = limitersOn();
  const all = builtinProviders(settings, host).map((each) =>
    withPolicy(each, settings[each.name], host, limiters)
  );
  return { get: (name: string) => all.find((each) => each.name === name)!, all, secrets, warnings };
}

/** A provider that calls a loopback server. It does not retry unless told to. */
export async function served(
  api: Api | undefined,
  script: Script | (string | Reply)[] = ["Hi"],
  { name = "mock", env = () => ({}), ...settings }: any = {},
) {
  const server = await startModelServer(
    Array.isArray(script) ? ({ n }) => script[Math.min(n, script.length - 1)] : script,
  );
  const world = providersWith({
    [name]: { api, baseUrl: server.url, maxRetries: 0, ...settings },
  }, env(server.url));
  const { heard, stream } = listener();
  return {
    ...server,
    ...world,
    heard,
    ask: (request?: any, signal = stream.signal) =>
      world.get(name).stream(requestOf(request), { ...stream, signal }),
    /** The body that a request is sent as. */
    async sent(request?: any) {
      await this.ask(request);
      return server.requests.at(-1)!.body;
    },
  };
}

/** One event in AWS's binary framing. */
export function awsEvent(type: string, event: object) {
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const header = (name: string, value: string) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const headers = Buffer.concat([header(":message-type", "event"), header(":event-type", type)]);
  const payload = Buffer.from(JSON.stringify(event));
  const lengths = Buffer.concat([number(16 + headers.length + payload.length), number(headers.length)]);
  const message = Buffer.concat([lengths, number(crc32(lengths)), headers, payload]);
  return Buffer.concat([message, number(crc32(message))]);
}
