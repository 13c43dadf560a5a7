import assert from "node:assert/strict";
import * as fc from "fast-check";
import { z } from "zod";
import { CRASH, damaged, mistyped } from "../../support/damage.ts";
import { afterTool, lastText, probe, tempFolder } from "../../support/team.ts";
import { served } from "./support.ts";

const PNG = "data:image/png;base64,AAAA";
const START = { variables: { n: 1 }, user_id: "ann", labels: { tenant: "acme" } };

async function shop(team = {}) {
  const calls = {
    refund: [["refund", { amount: 9 }]],
    ask: [["ask_user", { question: "?", choices: ["a"] }]],
  };
  const server = await served({
    team,
    script: (request) =>
      !afterTool(request) && Object.hasOwn(calls, lastText(request))
        ? { calls: calls[lastText(request)] }
        : "done",
  });
  const refund = probe("refund", { approval: true, parameters: z.object({ amount: z.number() }) });
  server.troupe.member("teller", { tools: [refund, "ask_user"] });
  server.troupe.wait("parcel", { signal: "carrier", schema: { type: "object", required: ["id"] } });

  /** Fails on a fault of the server's, also one inside a stream. Gives the status. */
  async function send(path, body?) {
    const response = await server.raw(path, body);
    const text = await response.text();
    assert.ok(response.status < 500, `${response.status} ${text}`);
    assert.doesNotMatch(text, CRASH);
    assert.deepEqual(server.errors, []);
    return response.status;
  }
  return { ...server, refund, send };
}

const CHATS = {
  "/ui/teller": {
    id: "chat",
    trigger: "submit-message",
    messageId: null,
    messages: [{
      id: "m1",
      role: "user",
      parts: [{ type: "text", text: "hi" }, {
        type: "file",
        mediaType: "image/png",
        filename: "a",
        url: PNG,
      }],
    }],
    ...START,
  },
  "/ag-ui/teller": {
    threadId: "thread",
    runId: "r1",
    messages: [{
      id: "m1",
      role: "user",
      content: [{ type: "text", text: "hi" }, {
        type: "image",
        source: { type: "data", value: "AAAA", mimeType: "image/png" },
      }],
    }],
    resume: null,
    forwardedProps: START,
  },
  "/v1/responses": {
    model: "teller",
    instructions: "Be brief.",
    stream: true,
    user: "ann",
    input: [{ role: "developer", content: "x" }, { type: "reasoning" }, {
      role: "assistant",
      content: [{ type: "output_text", text: "Hello" }],
    }, {
      role: "user",
      content: [{ type: "input_text", text: "hi" }, { type: "input_image", image_url: PNG }],
    }],
  },
};

for (const [path, good] of Object.entries(CHATS)) {
  Deno.test(`no damage to a body for ${path} is a fault of the server's`, async () => {
    await using server = await shop();
    assert.equal(await server.send(path, good), 200);
    const likely = ["user", "assistant", "system", "regenerate-message", "m1", "item_reference", "data:,"];
    await fc.assert(
      fc.asyncProperty(damaged(good, likely), async (body) => void await server.send(path, body)),
      { seed: 31, numRuns: 150 },
    );
  });
}

Deno.test("a damaged answer or signal is taken, or is refused and leaves the wait open", async () => {
  await using server = await shop();
  const answer = (runId, { id }) => `/runs/${runId}/approvals/${id}`;
  const waits = [
    ["teller", "refund", answer, { approved: true, arguments: { amount: 5 }, reason: "ok", by: "max" }],
    ["teller", "ask", answer, { value: "a", by: "max" }],
    ["parcel", "go", (runId) => `/runs/${runId}/signals/carrier`, { payload: { id: "P-1" } }],
  ];
  for (const [name, message, pathOf, good] of waits) {
    await fc.assert(
      fc.asyncProperty(damaged(good), async (body) => {
        const { runId, waiting } = await server.troupe.run(name, message).result;
        const status = await server.send(pathOf(runId, waiting[0]), body);
        if (status !== 202) assert.equal(await server.send(pathOf(runId, waiting[0]), good), 202);
        await server.reaches(runId, "completed");
      }),
      { seed: 32, numRuns: 25 },
    );
  }
  assert.ok(server.refund.calls.every(({ args }) => typeof args.amount === "number"));
});

Deno.test("no damage to a front end's answer is a fault of the server's", async () => {
  await using server = await shop();
  const approval = { id: "WAIT", approved: true, reason: "ok" };
  const parts = [
    { type: "tool-refund", toolCallId: "WAIT", state: "approval-responded", input: { amount: 9 }, approval },
    { type: "tool-ask_user", toolCallId: "WAIT", state: "output-available", output: "a" },
  ];
  const payload = { approved: true, reason: "ok", arguments: { amount: 5 } };
  const answers = {
    "/ui/teller": { id: "SESSION", messages: [{ id: "RUN", role: "assistant", parts }] },
    "/ag-ui/teller": {
      threadId: "SESSION",
      runId: "r",
      messages: [],
      resume: [{ interruptId: "WAIT", status: "resolved", payload }],
    },
  };
  for (const [path, good] of Object.entries(answers)) {
    const answer = async (body) => {
      const session = crypto.randomUUID();
      const { runId, waiting } = await server.troupe.run("teller", "refund", { session }).result;
      const real = { SESSION: session, RUN: runId, WAIT: waiting[0].id };
      await server.send(
        path,
        JSON.parse(JSON.stringify(body).replace(/SESSION|RUN|WAIT/g, (key) => real[key])),
      );
      return (await server.troupe.runs.get(runId)).status;
    };
    assert.equal(await answer(good), "completed");
    await fc.assert(
      fc.asyncProperty(
        damaged(good, ["cancelled", "output-error"]),
        async (body) => await answer(body) !== "failed",
      ),
      { seed: 33, numRuns: 60 },
    );
  }
});

Deno.test("any labels are refused, or find their run again", async () => {
  await using server = await shop();
  const key = fc.oneof(fc.constantFrom("constructor", "toString", "a.b"), mistyped("tenant"));
  const value = fc.oneof(fc.string({ unit: "binary", maxLength: 4 }), mistyped("a:b", "%&=+ \\\"'\n\0"));
  await fc.assert(
    fc.asyncProperty(key, value, async (key, value) => {
      const body = { message: "hi", labels: { [key]: value } };
      const { status, body: { run_id } } = await server.http("/agents/teller/execute", body);
      if (status !== 200) return assert.equal(status, 422);
      const { body: { runs } } = await server.http(
        `/runs?${new URLSearchParams({ label: `${key}:${value}` })}`,
      );
      assert.equal(runs?.[0]?.run_id, run_id);
      assert.equal(await server.send(`/usage?by=labels.${key}`), 200);
    }),
    { seed: 34, numRuns: 100 },
  );
});

for (const store of ["memory", "SQLite"]) {
  Deno.test(`no filter of a list is a fault of the server's, in ${store}`, async () => {
    await using folder = await tempFolder();
    await using server = await shop(store === "SQLite" ? { store: folder.file("runs.db") } : {});
    await server.send("/agents/teller/execute", { message: "hi", session_id: "s", ...START });
    const good = {
      label: "tenant:acme",
      since: "2020-01-31T00:00Z",
      until: "2999",
      by: "labels.tenant",
      after: "x",
      limit: "5",
    };
    const odd = ["+275760-09-13", "-000001-01-01", "0", "[]", "e30", "labels.constructor", "labels..", "a:"];
    const filter = fc.oneof(
      ...Object.entries(good).map(([key, value]) =>
        fc.tuple(fc.constant(key), fc.oneof(mistyped(value), fc.constantFrom(value, ...odd)))
      ),
    );
    await fc.assert(
      fc.asyncProperty(
        fc.constantFrom("/runs", "/sessions", "/usage"),
        fc.array(filter, { minLength: 1, maxLength: 2 }),
        async (path, filters) => void await server.send(`${path}?${new URLSearchParams(filters)}`),
      ),
      { seed: 35, numRuns: 250 },
    );
  });
}
