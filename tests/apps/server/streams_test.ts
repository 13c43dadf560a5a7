import assert from "node:assert/strict";
import { get, type IncomingMessage } from "node:http";
import { fileURLToPath } from "node:url";
import { createHandler } from "../../../apps/server/mod.ts";
import type { Provider } from "../../../mod.ts";
import { Project } from "../../support/cli.ts";
import { pause, until } from "../../support/team.ts";
import { eventsOf, served, shop, textIn } from "./support.ts";

const post = (path: string, body: object) =>
  new Request(`http://localhost${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

Deno.test("a stream has live text from every depth, and no text can forge an event", async () => {
  const forged = "a\r\n\r\nevent: error\ndata: {}\n\n\u2028<script>é🎭";
  await using server = await served({ script: () => forged });
  const { read, headers } = await server.stream(
    "/workflows/review/run/stream",
    { message: "hi", variables: { aB: 1 } },
  );
  assert.deepEqual([headers.get("cache-control"), headers.get("x-accel-buffering")], ["no-cache", "no"]);
  const [started, ...events] = await read();
  assert.deepEqual([started.event, started.data], ["started", {
    workflow: "review",
    run_id: events[0].data.run_id,
  }]);
  for (const agent of ["clerk", "editor"]) {
    assert.equal(textIn(events.filter(({ data }) => data.path?.join() === `review,${agent}`)), forged);
  }
  const { event, data } = events.at(-1);
  assert.deepEqual([event, data.workflow, data.step_count, data.variables], [
    "completed",
    "review",
    2,
    { aB: 1 },
  ]);
  assert.ok(events.every(({ event }) => event !== "error"));
});

Deno.test("a stream ends in completed when its run waits, and in error when it fails", async () => {
  await using server = await served();
  const last = async (message) =>
    (await (await server.stream("/agents/clerk/execute/stream", { message }))
      .read()).at(-1);
  const [waits, fails] = [await last("pay"), await last("fail")];
  assert.deepEqual([waits.event, waits.data.agent, waits.data.status], ["completed", "clerk", "waiting"]);
  assert.deepEqual([fails.event, fails.data.agent], ["error", "clerk"]);
  assert.match(fails.data.detail, /The model is down/);
});

Deno.test("a client that leaves cancels its run, and no other", async () => {
  await using server = await served();
  const { raw, submit, troupe, reaches } = server;
  const bystander = await submit("editor", "hang");
  const chat = { model: "clerk", messages: [{ role: "user", content: "hang" }] };
  const asks: [string, object?][] = [
    [`/runs/${bystander}/events`],
    ...["/agents/clerk/execute", "/workflows/review/run"].flatMap((path) =>
      ["", "/stream"].map((end): [string, object] => [path + end, { message: "hang" }])
    ),
    ["/v1/chat/completions", chat],
    ["/v1/chat/completions", { ...chat, stream: true }],
    ["/mcp", {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "clerk", arguments: { message: "hang" } },
    }],
  ];
  const leaving = new AbortController();
  const init = { signal: leaving.signal, headers: { accept: "application/json, text/event-stream" } };
  const replies = Promise.allSettled(
    asks.map(([path, body]) => raw(path, body, init).then((reply) => reply.text())),
  );
  await until(() => troupe.requests.length === asks.length);
  leaving.abort();
  await replies;
  await until(async () => (await troupe.runs.list({ status: "cancelled" })).length === asks.length - 1);
  await reaches(bystander, "running");
  assert.deepEqual(server.errors, []);
});

Deno.test("events stay open through a wait, and go on from any Last-Event-ID", async () => {
  await using server = await served();
  const { stream, submit, http } = server;
  const id = await submit("clerk", "pay");
  const following = await stream(`/runs/${id}/events`);
  const before = await following.read("run.waiting");
  const soFar = await (await stream(`/runs/${id}/events?follow=false`)).read();
  assert.equal(soFar.at(-1).event, "run.waiting");
  const [wait] = before.at(-1).data.result.waiting;
  await http(`/runs/${id}/approvals/${encodeURIComponent(wait.id)}`, { approved: false, reason: "Too dear" });
  const after = await following.read();
  assert.match(textIn(after), /Too dear/);

  const recorded = [...before, ...after].filter(({ data }) => data.seq);
  assert.deepEqual(await (await stream(`/runs/${id}/events`)).read(), recorded);
  for (const [index, { id: seq, data }] of recorded.entries()) {
    assert.equal(seq, String(data.seq));
    const rest = await stream(`/runs/${id}/events?after=1`, undefined, { headers: { "last-event-id": seq } });
    assert.deepEqual(await rest.read(), recorded.slice(index + 1));
  }
});

Deno.test("many streams at once each carry their own run alone", async () => {
  await using server = await served();
  await Promise.all(Array.from({ length: 50 }, async (_, n) => {
    const events = await (await server.stream("/agents/clerk/execute/stream", { message: `m${n}` })).read();
    assert.equal(textIn(events), `Heard m${n} (1)`);
    assert.equal(new Set(events.map(({ data }) => data.run_id)).size, 1);
  }));
});

Deno.test("a reader that stops reading loses its run and its backlog, and a quiet stream is kept alive", async () => {
  const endless: Provider = {
    name: "endless",
    async stream(_request, { text, signal }) {
      for (;; await pause(20)) {
        signal.throwIfAborted();
        text("x".repeat(30_000));
      }
    },
  };
  await using troupe = await shop(undefined, { plugins: [{ name: "endless", providers: [endless] }] });
  troupe.member("talker", { model: "endless/m" });
  const handler = createHandler(troupe, { worker: false });
  const quiet = await handler(post("/agents/clerk/execute/stream", { message: "hang" }));
  const stalled = await handler(post("/agents/talker/execute/stream", { message: "go" }));
  await until(async () => (await troupe.runs.list({ name: "talker" }))[0].status === "cancelled");
  const events = await eventsOf(stalled).read();
  assert.deepEqual(events.map(({ event }) => event), ["error"]);
  assert.match(events[0].data.detail, /too slowly/);

  let heard = "";
  for await (const text of quiet.body!.pipeThrough(new TextDecoderStream())) {
    if (/^: keep-alive$/m.test(heard += text)) break;
  }
  assert.match(heard, /^: keep-alive$/m);
});

Deno.test("a burst far over the backlog's limit reaches a reader whole", async () => {
  const answer = `${"y".repeat(99_999)} `.repeat(50);
  await using server = await served({ script: () => answer });
  const events = await (await server.stream("/agents/clerk/execute/stream", { message: "go" })).read();
  assert.ok(textIn(events) === answer);
  assert.equal(events.at(-1).event, "completed");
});

Deno.test("large events reach each of their readers whole and in order", async () => {
  const answer = "é🎭\n".repeat(100_000);
  await using server = await served({ script: () => answer });
  const id = await server.submit("clerk", "go");
  await server.reaches(id, "completed");
  const recorded = await Array.fromAsync(server.troupe.runs.events(id));
  for (const query of ["", "", "?follow=false"]) {
    const events = await (await server.stream(`/runs/${id}/events${query}`)).read();
    assert.deepEqual(events.map(({ data }) => data.seq), recorded.map(({ seq }) => seq));
    assert.ok(events.at(-1).data.result.content === answer);
  }
});

/** The count of readers, and then the arguments of the server. */
const LONG_RUNS = { "many events": [10, 55, 100_000, 10], "two huge events": [30, 0, 0, 2_750_000] };

for (const [shape, [count, ...sizes]] of Object.entries(LONG_RUNS)) {
  Deno.test(`${count} stalled readers of 5.5 MB in ${shape} hold no copy each, and can go on`, async () => {
    await using project = new Project();
    const program = fileURLToPath(new URL("long_run_server.ts", import.meta.url));
    const config = fileURLToPath(new URL("../../deno.json", import.meta.url));
    const flags = [
      "-q",
      "-A",
      "--no-check",
      "--config",
      config,
      "--v8-flags=--expose-gc,--max-old-space-size=512",
    ];
    const { child, seen } = project.start(["runs.db", ...sizes.map(String)], {
      command: [Deno.execPath(), "run", ...flags, program],
      stdin: null,
    });
    async function line(index: number) {
      await until(() => seen.stdout.split("\n").length > index + 1 || assert.equal(seen.stderr, ""));
      return seen.stdout.split("\n")[index];
    }
    async function bytesHeld(index: number) {
      child.stdin!.write("\n");
      const { heapUsed, external } = JSON.parse(await line(index));
      return heapUsed + external;
    }
    const url = `${await line(0)}/runs/long/events`;
    const before = await bytesHeld(1);
    const stall = () =>
      new Promise<IncomingMessage>((resolve, reject) =>
        get(url, { agent: false }, resolve).on("error", reject)
      );
    const readers = await Promise.all(Array.from({ length: count }, stall));
    try {
      // This one starts last, so the others have gone as far as they can once it has ended.
      const whole = await (await fetch(url)).text();
      const each = (await bytesHeld(2) - before) / count;
      assert.ok(whole.length > 5_500_000 && each < whole.length / 3, `${each} bytes each`);
      const ids = (text: string) => text.match(/^id: .*/gm);
      assert.deepEqual(ids((await readers[0].setEncoding("utf8").toArray()).join("")), ids(whole));
    } finally {
      for (const reader of readers) reader.destroy();
    }
  });
}
