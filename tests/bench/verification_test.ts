import assert from "node:assert/strict";
import type { AgentJob } from "../../bench/harness/job.ts";
import { startMock } from "../../bench/harness/mock.ts";
import { runAgent, runChain, runRecord } from "../../bench/harness/perform.ts";
import { sample } from "../../bench/harness/sample.ts";
import type { Converse } from "../../bench/subjects/contract.ts";
import { lookup, promptFor, TOOL } from "../../bench/task.ts";

const script = { steps: 3, words: 2, latencyMs: 0 };
const job: AgentJob = { kind: "agent", api: "chat", script, runs: 2, streamed: true };
const nowhere = { url: "", dir: "" };
// The mock ends on its own once its input closes, which may be after the test.
const withMock = { sanitizeOps: false, sanitizeResources: false };

Deno.test("a wrong answer, or a right one that was not streamed, gives no cost", async () => {
  const attempt = (converse: Converse) => runAgent({ open: () => converse }, job, nowhere);
  await assert.rejects(attempt(() => Promise.resolve("Done")), /The answer is "Done", not "Done w1"/);
  await assert.rejects(attempt(() => Promise.resolve("Done w1")), /The streamed text is ""/);
});

Deno.test("a chain must visit every node in order, and a record must hold every result", async () => {
  const visiting = (...indices: number[]) =>
    runChain({
      runChain: (_nodes, visit) => Promise.resolve(indices.forEach((index) => visit(index))),
    }, { kind: "chain", nodes: 3 });
  await visiting(0, 1, 2);
  await assert.rejects(visiting(0, 2, 1), /The next node is "2"/);
  await assert.rejects(visiting(0, 1), /The count of nodes visited is "2"/);

  const record = () => Promise.resolve({ answer: "Done", results: 1, bytes: () => 0 });
  await assert.rejects(
    runRecord({ record }, { kind: "record", steps: 3 }, nowhere),
    /tool results is "1", not "2"/,
  );
});

Deno.test(
  "Troupe does the job over each protocol, and one call too many is caught",
  withMock,
  async () => {
    using mock = await startMock();
    for (
      const api of ["chat", "responses", "anthropic", "gemini"] as const
    ) await sample(mock, "troupe", { ...job, api });
    assert.equal(await mock.calls(), 4 * 8);

    let extra = 0;
    const miscounting = { ...mock, calls: async () => await mock.calls() + extra++ };
    await assert.rejects(sample(miscounting, "fetch", job), /It made 9 model calls, not 8/);
  },
);

Deno.test(
  "the mock refuses a request that drops the prompt, the tool or a part of the history",
  withMock,
  async () => {
    using mock = await startMock();
    const ask = async (...parts: string[]) =>
      await (await fetch(`${mock.url}/chat/completions`, { method: "POST", body: parts.join() })).text();
    assert.match(await ask(TOOL.description), /lost its prompt/);
    assert.match(await ask(promptFor(script)), /does not declare the tool/);
    assert.match(await ask(promptFor(script), TOOL.description, lookup({ item: 1 })), /gap in its history/);
    assert.match(await ask(promptFor(script), TOOL.description, lookup({ item: 0 })), /call_1/);
  },
);
