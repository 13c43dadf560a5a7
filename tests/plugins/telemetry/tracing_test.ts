import assert from "node:assert/strict";
import { context, trace } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  type ReadableSpan,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { createTroupe, LLMProviderError } from "../../../mod.ts";
import { tracing } from "../../../plugins/telemetry/mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { desk } from "./team.ts";

const ERROR = 2;

function sdk(captureContent?: boolean) {
  const exporter = new InMemorySpanExporter();
  const processor = new SimpleSpanProcessor(exporter);
  const started: ReadableSpan[] = [];
  processor.onStart = (span) => void started.push(span);
  const tracerProvider = new BasicTracerProvider({ spanProcessors: [processor] });
  const named = (name: string) => exporter.getFinishedSpans().filter((span) => span.name === name);
  const outline = (parent?: string, indent = ""): string[] =>
    started.filter((span) => span.parentSpanContext?.spanId === parent).flatMap((span) => [
      indent + span.name + (exporter.getFinishedSpans().includes(span) ? "" : " (open)"),
      ...outline(span.spanContext().spanId, `${indent}  `),
    ]);
  const everything = () =>
    JSON.stringify(started.map(({ attributes, events, status }) => [attributes, events, status]));
  return { plugin: tracing({ tracerProvider, captureContent }), tracerProvider, named, outline, everything };
}

Deno.test("spans nest as the actors do, follow the conventions and hold no text", async () => {
  const { plugin, named, outline, everything } = sdk();
  await using troupe = await desk(plugin);
  const { runId } = await troupe.run("desk", "PRIVATE message", { session: "c-17" }).result;
  assert.deepEqual(outline(), [
    "run desk",
    "  invoke_workflow desk",
    "    invoke_agent boss",
    "      chat model",
    "      execute_tool handoff_to_clerk",
    "        invoke_agent clerk",
    "          chat model",
    "          execute_tool pay",
    "          chat model",
    "      chat model",
    "    step file",
  ]);
  assert.partialDeepStrictEqual(named("chat model")[0].attributes, {
    "gen_ai.operation.name": "chat",
    "gen_ai.provider.name": "scripted",
    "gen_ai.request.model": "model",
    "gen_ai.usage.input_tokens": 10,
    "gen_ai.usage.output_tokens": 5,
    "gen_ai.response.finish_reasons": ["tool_call"],
    "troupe.run.id": runId,
  });
  assert.equal(named("execute_tool pay")[0].attributes["gen_ai.tool.name"], "pay");
  assert.equal(named("run desk")[0].attributes["gen_ai.conversation.id"], "c-17");
  assert.doesNotMatch(everything(), /PRIVATE/);
});

Deno.test("text is captured where it is asked for", async () => {
  const { plugin, named } = sdk(true);
  await using troupe = await desk(plugin);
  await troupe.run("desk", "PRIVATE message").result;
  const chats = named("chat model").map(({ attributes }) => attributes);
  assert.deepEqual(JSON.parse(String(chats[0]["gen_ai.input.messages"])), [
    { role: "user", parts: [{ type: "text", content: "PRIVATE message" }] },
  ]);
  assert.match(String(chats.at(-1)!["gen_ai.output.messages"]), /PRIVATE answer/);
  assert.equal(named("execute_tool pay")[0].attributes["gen_ai.tool.call.result"], "PRIVATE receipt");
});

for (const where of ["the same Troupe", "another Troupe"]) {
  Deno.test(`a run that waits leaves no span open, and nests as before when ${where} resumes it`, async () => {
    const { plugin, named, outline } = sdk();
    await using first = await desk(plugin, { approval: true });
    await using other = await desk(plugin, { approval: true }, first.store);
    const { runId } = await first.run("desk", "Go").result;
    const before = outline();
    assert.doesNotMatch(before.join(), /open|execute_tool pay/);
    assert.equal(named("invoke_agent clerk")[0].events[0].name, "approval.requested");

    await (where === "the same Troupe" ? first : other).answer(runId, { approved: true }).text();
    assert.deepEqual(outline().slice(before.length), [
      "run desk",
      "  invoke_workflow desk",
      "    invoke_agent boss",
      "      execute_tool handoff_to_clerk",
      "        invoke_agent clerk",
      "          execute_tool pay",
      "          chat model",
      "      chat model",
      "    step file",
    ]);
    const [waited, resumed] = named("run desk");
    assert.deepEqual([waited, resumed].map(({ attributes }) => attributes["troupe.run.status"]), [
      "waiting",
      "completed",
    ]);
    assert.equal(resumed.attributes["troupe.run.id"], runId);
    if (where === "the same Troupe") {
      assert.equal(resumed.links[0].context.spanId, waited.spanContext().spanId);
    }
  });
}

Deno.test("a failure marks its spans by code, and a fallback gets a span of its own", async () => {
  const { plugin, named, outline, everything } = sdk();
  const script = scripted(() => new LLMProviderError("PRIVATE quote", { code: "provider_rejected" }));
  await using troupe = await createTroupe({ plugins: [plugin, script] });
  await troupe.run(troupe.agent({ name: "a", model: "scripted/one", fallback: ["scripted/two"] }), "Go")
    .result;
  assert.deepEqual(outline(), ["run a", "  invoke_agent a", "    chat one", "    chat two"]);
  for (const [{ status, attributes }] of outline().map((name) => named(name.trim()))) {
    assert.deepEqual([status.code, attributes["error.type"]], [ERROR, "provider_rejected"]);
  }
  assert.doesNotMatch(everything(), /PRIVATE/);
});

Deno.test("a cancelled run ends every span, and a queued one starts none", async () => {
  const { plugin, outline } = sdk();
  const cancel = new AbortController();
  await using troupe = await desk(plugin, { run: () => new Promise(() => cancel.abort()) });
  await troupe.queue.submit("desk", "Later");
  assert.deepEqual(outline(), []);
  assert.equal((await troupe.run("desk", "Go", { signal: cancel.signal }).result).status, "cancelled");
  assert.equal(outline().length, 8);
  assert.doesNotMatch(outline().join(), /open/);
});

Deno.test("an adapter's calls are inside its agent", async () => {
  const { plugin, outline } = sdk();
  await using troupe = await desk(plugin);
  const usage = [{ inputTokens: 1, outputTokens: 1, cachedTokens: 0 }];
  troupe.adapters.register({
    name: "other",
    run: async ({ tools }) => ({ text: await tools[0].call({}), usage }),
  });
  await troupe.run(troupe.agent({ name: "a", adapter: "other", tools: ["timestamp"] }), "Go").text();
  assert.deepEqual(outline(), ["run a", "  invoke_agent a", "    execute_tool timestamp", "    chat model"]);
});

Deno.test("with the global SDK, a run is inside its caller's span and a tool's own spans are inside its", async () => {
  const { tracerProvider, outline } = sdk();
  context.setGlobalContextManager(new AsyncLocalStorageContextManager());
  trace.setGlobalTracerProvider(tracerProvider);
  try {
    const tracer = trace.getTracer("shop");
    await using troupe = await desk(tracing(), { run: () => tracer.startSpan("charge").end() });
    await Promise.all(
      ["GET /a", "GET /b"].map((name) =>
        tracer.startActiveSpan(name, (span) => troupe.run("clerk", "Go").text().finally(() => span.end()))
      ),
    );
    const inside = [
      "  run clerk",
      "    invoke_agent clerk",
      "      chat model",
      "      execute_tool pay",
      "        charge",
      "      chat model",
    ];
    assert.deepEqual(outline(), ["GET /a", ...inside, "GET /b", ...inside]);
  } finally {
    context.disable();
    trace.disable();
  }
});
