// A chat client posts its whole history with each message, so a body grows without end while only its last part is
// read. It is taken a message at a time, and the usual limits hold for each message alone.
import { HttpError } from "../errors.ts";
import { cutOff, isJson, MOST_BYTES, parseJson, readJson, tooLarge } from "../input.ts";
import { digest } from "../run_ids.ts";
import { checkShape, MOST_VALUES } from "../shape.ts";
import { ListSplitter } from "./list_splitter.ts";

const MOST_CHAT_BYTES = 1024 ** 3;
const MOST_MESSAGES = 100_000;
const LONGEST_ID = 256;

type Message = Readonly<Record<string, unknown>>;

/** A chat's body. Of the earlier messages that are past the usual limits, it keeps only what names them. */
export async function readChat(request: Request): Promise<unknown> {
  if (!isJson(request)) return await readJson(request);
  if (Number(request.headers.get("content-length")) > MOST_CHAT_BYTES) throw tooLong();
  const splitter = new ListSplitter("messages", MOST_BYTES);
  const history = new History();
  let size = 0;
  for await (const chunk of chunksOf(request)) {
    if ((size += chunk.length) > MOST_CHAT_BYTES) throw tooLong();
    for (const message of splitter.split(chunk)) history.add(message);
  }
  const { rest } = splitter;
  if (!rest) throw tooLarge();
  const body = parseJson(rest);
  return Array.isArray(Object(body).messages) ? { ...body as object, messages: history.end() } : body;
}

/** Stands for what a message says, whether it is whole or was shortened. */
export function digestOf(message: Message): unknown {
  return message.digest ?? digest(message.parts ?? message.content);
}

class History {
  readonly #messages: unknown[] = [];
  #bytes = 0;
  #values = 0;
  /** The two that are read, which stay whole: the last, and the assistant's last, which holds any answers. */
  readonly #whole = new Map<"last" | "assistant", { index: number; message: Message }>();
  /** Why the latest message cannot be read. A client keeps a refused one, which must not end its chat. */
  #refusal: unknown;

  add(json: Uint8Array | undefined): void {
    if (this.#messages.length === MOST_MESSAGES) throw tooLong();
    try {
      if (!json) throw tooLarge();
      this.#values += checkShape(json);
    } catch (error) {
      this.#refusal = error;
      return;
    }
    this.#refusal = undefined;
    this.#bytes += json.length;
    const message: Message = Object(parseJson(json));
    const hasRoom = this.#bytes <= MOST_BYTES && this.#values <= MOST_VALUES;
    const index = this.#messages.push(hasRoom ? message : shortened(message)) - 1;
    this.#whole.set("last", { index, message });
    if (message.role === "assistant") this.#whole.set("assistant", { index, message });
  }

  end(): unknown[] {
    if (this.#refusal) throw this.#refusal;
    for (const { index, message } of this.#whole.values()) this.#messages[index] = message;
    return this.#messages;
  }
}

function shortened(message: Message): Message {
  const [id, role, run_id] = [message.id, message.role, Object(message.metadata).run_id].map((text) =>
    typeof text === "string" && text.length <= LONGEST_ID ? text : ""
  );
  return { id, role, parts: [], metadata: { run_id }, digest: digest(message.parts ?? message.content) };
}

/** It stops without cancelling, which would drop the connection before the client has its refusal. */
async function* chunksOf({ body }: Request): AsyncGenerator<Uint8Array> {
  try {
    yield* body?.values({ preventCancel: true }) ?? [];
  } catch (error) {
    throw cutOff(error);
  }
}

function tooLong(): HttpError {
  return new HttpError(
    413,
    "too_large",
    "This chat is over 1 GB or 100,000 messages. Please start a new one.",
  );
}
