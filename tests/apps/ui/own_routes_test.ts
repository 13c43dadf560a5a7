import assert from "node:assert/strict";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { toAgUiResponse, toUIMessageResponse, toUIMessages } from "../../../apps/ui/mod.ts";
import { callsThenDone, probe, teamWith, untilAborted } from "../../support/team.ts";
import { brief } from "./support.ts";

const framesOf = async (response: Response) =>
  Array.from((await response.text()).matchAll(/^data: (\{.*)$/gm), ([, data]) => JSON.parse(data));
const typesIn = (frames) => frames.map(({ type }) => type);
const NAMES = { threadId: "t", runId: "r" };

Deno.test("a run in the foreground is a UI message stream, which goes on after an answer", async () => {
  await using troupe = await teamWith(callsThenDone(["pay"]));
  const clerk = troupe.member("clerk", {
    tools: [probe("pay", { approval: true, preview: () => "Pays 7." })],
  });
  const run = troupe.run(clerk, "go", { session: "s" });
  const response = await toUIMessageResponse(troupe, run, { audience: "approver" });
  assert.equal(response.headers.get("x-vercel-ai-ui-message-stream"), "v1");
  const request = (await framesOf(response)).find(({ type }) => type === "tool-approval-request");
  assert.equal(request.reason, "Pays 7.");

  const [, continues] = await toUIMessages(troupe, "s");
  const answered = troupe.answer(run.id, { id: request.approvalId, approved: true });
  assert.deepEqual(typesIn(await framesOf(await toUIMessageResponse(troupe, answered, { continues }))), [
    "start",
    "tool-approval-response",
    "tool-output-available",
    "start-step",
    "text-start",
    "text-delta",
    "text-end",
    "finish-step",
    "message-metadata",
    "finish",
  ]);
  assert.deepEqual((await toUIMessages(troupe, "s")).map(brief), ["go", "[tool-pay output-available] done"]);
});

Deno.test("a run with no session is AG-UI, with its structured answer as the result", async () => {
  await using troupe = await teamWith([{ json: { n: 1 } }]);
  const run = troupe.run(troupe.member("clerk", { outputSchema: { type: "object" } }), "go");
  const frames = await framesOf(await toAgUiResponse(troupe, run, NAMES));
  assert.deepEqual(frames.at(-1), {
    type: "RUN_FINISHED",
    ...NAMES,
    outcome: { type: "success" },
    result: { n: 1 },
  });
});

Deno.test("a wait for a signal ends a stream, unless it is told to stay open", async () => {
  await using troupe = await teamWith(["shipped"]);
  const order = troupe.sequential("order", [
    troupe.wait("payment", { signal: "paid" }),
    troupe.member("clerk"),
  ]);
  const run = troupe.run(order, "go");
  const { outcome } = (await framesOf(await toAgUiResponse(troupe, run, NAMES))).at(-1);
  assert.equal(outcome.interrupts[0].reason, "troupe:signal");

  const open = await toUIMessageResponse(troupe, run.id, { staysOpenFor: ({ kind }) => kind === "signal" });
  await troupe.signal(run.id, "paid").result;
  assert.equal((await framesOf(open)).find(({ type }) => type === "text-delta").delta, "shipped");
});

Deno.test("a reader who missed the start of a reply is given all of it once it is whole", async () => {
  const gate = Promise.withResolvers<void>();
  async function model(call, next) {
    call.stream.text("One ");
    await gate.promise;
    return { ...await next(call), text: "One two" };
  }
  await using troupe = await teamWith(["two"], { plugins: [{ name: "gate", middleware: { model } }] });
  const run = troupe.run(troupe.member("clerk"), "go");
  for await (const { type } of run) if (type === "text.delta") break;
  const frames: { type: string; delta?: string }[] = [];
  const { body } = await toUIMessageResponse(troupe, run);
  for await (
    const { data } of body!.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())
  ) {
    gate.resolve();
    if (data !== "[DONE]") frames.push(JSON.parse(data));
  }
  const kept = frames.slice(typesIn(frames).lastIndexOf("reset-step") + 1);
  assert.equal(kept.map(({ delta }) => delta).join(""), "One two");
});

Deno.test("an unknown run or session is not_found, and a stream whose team closes ends in an error", async () => {
  await using troupe = await teamWith((_request, signal) => untilAborted(signal));
  await assert.rejects(toUIMessageResponse(troupe, "nothing"), { code: "not_found" });
  await assert.rejects(toAgUiResponse(troupe, "nothing", NAMES), { code: "not_found" });
  await assert.rejects(toUIMessages(troupe, "nothing"), { code: "not_found" });

  const response = await toUIMessageResponse(troupe, await troupe.queue.submit(troupe.member("clerk"), "go"));
  await troupe.close();
  assert.deepEqual(typesIn(await framesOf(response)), ["start", "error"]);
});
