import assert from "node:assert/strict";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import {
  BasicTracerProvider,
  InMemorySpanExporter,
  SimpleSpanProcessor,
} from "@opentelemetry/sdk-trace-base";
import { createTroupe, LLMProviderError } from "../../../mod.ts";
import { tracing } from "../../../plugins/telemetry/mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { desk } from "./team.ts";

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

function sdk() {
  const reader = new Reader();
  const exporter = new InMemorySpanExporter();
  const plugin = tracing({
    meterProvider: new MeterProvider({ readers: [reader] }),
    tracerProvider: new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
  });
  async function points(name: string, prefix = "gen_ai.client") {
    const { metrics } = (await reader.collect()).resourceMetrics.scopeMetrics[0];
    return metrics.find(({ descriptor }) => descriptor.name === `${prefix}.${name}`).dataPoints;
  }
  return { plugin, points, exporter };
}

const CALL = {
  "gen_ai.operation.name": "chat",
  "gen_ai.provider.name": "scripted",
  "gen_ai.request.model": "model",
};

Deno.test("each reply is counted once in the metrics, though its run waits and resumes", async () => {
  const { plugin, points } = sdk();
  await using troupe = await desk(plugin, { approval: true });
  const { runId } = await troupe.run("desk", "go").result;
  await troupe.answer(runId, { approved: true }).result;
  assert.deepEqual(
    (await points("token.usage")).map(({ attributes, value }) => [attributes, value.count, value.sum]),
    [
      [{ ...CALL, "gen_ai.token.type": "input" }, 4, 40],
      [{ ...CALL, "gen_ai.token.type": "output" }, 4, 20],
    ],
  );
  assert.deepEqual((await points("operation.duration")).map(({ value }) => value.count), [4]);
});

Deno.test("a call that fails has a duration with its error's type", async () => {
  const { plugin, points } = sdk();
  const error = new LLMProviderError("No");
  const script = scripted(() => Promise.reject(error));
  await using troupe = await createTroupe({ plugins: [plugin, script], defaultModel: script.model });
  troupe.agent({ name: "clerk" });
  await troupe.run("clerk", "go").result;
  assert.deepEqual((await points("operation.duration")).map(({ attributes }) => attributes), [{
    ...CALL,
    "error.type": error.code,
  }]);
});

Deno.test("what the host says of its reply is on the span, and its model on the metrics", async () => {
  const { plugin, points, exporter } = sdk();
  (await plugin({})).onEvent({
    ...{
      type: "model.completed",
      runId: "r",
      seq: 1,
      time: "2030-01-01T00:00:00Z",
      path: ["a"],
      key: "/a#0:model#0",
    },
    ...{
      model: "scripted/model",
      responseModel: "model-2030",
      responseId: "msg_1",
      toolCalls: [],
      durationMs: 1500,
    },
    usage: { inputTokens: 10, outputTokens: 5, cachedTokens: 1, cacheWriteTokens: 7, reasoningTokens: 3 },
  });
  assert.partialDeepStrictEqual(exporter.getFinishedSpans()[0].attributes, {
    "gen_ai.response.model": "model-2030",
    "gen_ai.response.id": "msg_1",
    "gen_ai.usage.cache_write.input_tokens": 7,
    "gen_ai.usage.reasoning.output_tokens": 3,
  });
  const [{ attributes, value }] = await points("operation.duration");
  assert.deepEqual([attributes, value.sum], [{ ...CALL, "gen_ai.response.model": "model-2030" }, 1.5]);
});

Deno.test("gauges follow the queue, and fall to zero for a tenant that has no runs left", async () => {
  const { plugin, points } = sdk();
  await using troupe = await desk(plugin);
  const read = async (name) =>
    (await points(name, "troupe.queue")).map(({ attributes, value }) => [attributes, value]);
  const runId = await troupe.queue.submit("desk", "go", { labels: { tenant: "acme" } });
  await troupe.queue.submit("desk", "go");
  assert.deepEqual([await read("pending"), await read("tenants"), await read("workers")], [[[{}, 2]], [[
    {},
    1,
  ]], [[{}, 0]]]);
  assert.deepEqual(await read("tenant.pending"), [[{ "troupe.tenant": "acme" }, 1]]);
  await troupe.cancel(runId);
  assert.deepEqual(await read("tenant.pending"), [[{ "troupe.tenant": "acme" }, 0]]);
});
