// deno-lint-ignore-file no-explicit-any
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { MessagesReader } from "../../providers/anthropic/reply.ts";
import { GeminiReader } from "../../providers/google/reply.ts";
import { ChatReader } from "../../providers/openai/chat_reply.ts";
import { ResponsesReader } from "../../providers/openai/responses_reply.ts";
import { readEvents } from "../../providers/wire/events.ts";
import { type Api, asEvent, chatChunk, framesOf } from "../support/model_server.ts";
import { APIS, listener, requestOf } from "./support.ts";

const READERS = {
  chat: ChatReader,
  responses: ResponsesReader,
  anthropic: MessagesReader,
  gemini: GeminiReader,
};
const RUNS = { seed: 20261225, numRuns: 100 };

const text = fc.string({ unit: "grapheme" });
const args = fc.dictionary(
  fc.string(),
  fc.oneof(text, fc.integer(), fc.record({ inner: text })),
  { maxKeys: 3 },
);
const calls = fc.array(fc.tuple(fc.constantFrom("add", "ping"), args), { maxLength: 4 });
const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));

function cut<T extends string | Uint8Array>(whole: T, sizes: number[]) {
  const pieces = [];
  for (let at = 0, n = 0; at < whole.length; n++) {
    pieces.push(whole.slice(at, at += sizes[n % sizes.length]));
  }
  return pieces;
}

async function read(api: Api, events: string, sizes: number[]) {
  const { heard, stream } = listener();
  const reader: any = new READERS[api]({ provider: "p", api, warn() {} } as any, requestOf(), stream);
  const body = ReadableStream.from(cut(new TextEncoder().encode(events), sizes) as Uint8Array[]);
  await readEvents("p", new Response(body), reader, stream);
  const { text, thinking = "", toolCalls } = reader.finish();
  assert.deepEqual([heard.text, heard.thinking], [text, thinking]);
  return { text, thinking, calls: toolCalls.map((call: any) => [call.name, call.arguments]) };
}

for (const api of APIS) {
  Deno.test(`${api}: a reply is the same wherever the network cuts it, and however its lines end`, () =>
    fc.assert(
      fc.asyncProperty(
        fc.record({ text, thinking: text, calls }),
        sizes,
        fc.boolean(),
        async (said, sizes, odd) => {
          const events = framesOf(api, said as any).map(asEvent).join("");
          const sent = odd ? events.trimEnd().replaceAll("\n", "\r\n") : events;
          assert.deepEqual(await read(api, sent, sizes), plain(said));
        },
      ),
      RUNS,
    ));
}

Deno.test("chat: calls are put together under any mix of the hosts' habits", () => {
  const habits = fc.record({
    index: fc.constantFrom("own", "zero", "none"),
    repeatsId: fc.boolean(),
    repeatsName: fc.boolean(),
    interleaves: fc.boolean(),
  });
  return fc.assert(
    fc.asyncProperty(calls, sizes, habits, async (calls, sizes, habit) => {
      const deltas = calls.flatMap(([name, args], n) =>
        cut(JSON.stringify(args), sizes).map((piece, turn) => ({
          turn,
          index: { own: n, zero: 0, none: undefined }[habit.index],
          id: !turn || habit.repeatsId ? `id${n}` : undefined,
          function: { name: !turn || habit.repeatsName ? name : undefined, arguments: piece },
        }))
      );
      if (habit.interleaves && (habit.index === "own" || habit.repeatsId)) {
        deltas.sort((a, b) => a.turn - b.turn);
      }
      const frames = [...deltas.map((delta) => chatChunk({ tool_calls: [delta] })), chatChunk({}, "stop")];
      assert.deepEqual((await read("chat", frames.map(asEvent).join(""), [4096])).calls, plain(calls));
    }),
    { ...RUNS, numRuns: 300 },
  );
});

Deno.test("an event that never ends is refused, and its stream is dropped", async () => {
  const piece = new TextEncoder().encode("data: ".padEnd(1_000_000, "x"));
  let cancelled = false;
  const body = new ReadableStream({
    pull: (controller) => controller.enqueue(piece),
    cancel: () => void (cancelled = true),
  });
  const reading = readEvents("p", new Response(body), { take() {} }, listener().stream);
  await assert.rejects(reading, { message: /p sent an event of over/, retryable: false });
  assert.ok(cancelled);
});
