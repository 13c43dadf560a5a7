// A user's program, which every install runs. It touches each entry point, real SDKs, SQLite, and the
// parts that load only when they are used.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createTroupe, type Tool } from "@troupe/agents";
import "@troupe/agents/adapters";
import "@troupe/agents/client";
import "@troupe/agents/mcp";
import "@troupe/agents/providers";
import { createHandler } from "@troupe/agents/server";
import "@troupe/agents/skills";
import { sqliteStore } from "@troupe/agents/stores";
import { logging } from "@troupe/agents/telemetry";
import { evaluate, explore, scripted } from "@troupe/agents/testing";
import { toAgUiResponse, toUIMessageResponse } from "@troupe/agents/ui";

const chunk = { choices: [{ delta: { content: "Refunded." }, finish_reason: "stop" }], usage: {} };
const geminiChunk = {
  candidates: [{ content: { parts: [{ text: "Hello." }] }, finishReason: "STOP" }],
  usageMetadata: { promptTokenCount: 1, candidatesTokenCount: 1 },
};
const vendor = createServer(({ url }, response) =>
  response.end(`data: ${JSON.stringify(url?.includes("/models/") ? geminiChunk : chunk)}\n\n`)
);
await new Promise<void>((resolve) => vendor.listen(0, "127.0.0.1", resolve));
const baseUrl = `http://127.0.0.1:${(vendor.address() as AddressInfo).port}`;

const refund: Tool = { name: "refund", description: "Refunds.", approval: true, run: () => "done" };
const script = scripted([{ calls: [["refund"]] }]);
const store = await sqliteStore("runs.db");
const troupe = await createTroupe({
  config: { agents: [{ name: "clerk", model: script.model, tools: ["refund"] }] },
  plugins: [script, logging({ level: "error" }), { name: "shop", tools: [refund] }],
  providers: { vendor: { baseUrl }, gemini: { baseUrl, getToken: () => "dummy-token" } },
  store,
});

const { runId, status } = await troupe.run("clerk", "Refund 42").result;
const answer = await troupe.answer(runId, { approved: true }, { model: "vendor/model" }).text();
const served = await createHandler(troupe)(new Request(`http://localhost/runs/${runId}`));
console.log(status, answer, String(served.status));
console.log(`gemini: ${await troupe.run("clerk", "Hi", { model: "gemini/model" }).text()}`);

/** Calls the tool that its message names, and answers with the result. */
const caller = scripted(({ messages }) => {
  const { role, content } = messages[messages.length - 1];
  if (role === "tool") return String(content);
  return content === "run_code"
    ? { calls: [["run_code", { code: "return await tools.calculator({ expression: '6 * 7' });" }]] }
    : { calls: [["search_knowledge", { query: "fuse" }]] };
});
const helper = { name: "helper", model: caller.model, tools: ["run_code", "calculator"], knowledge: ["kb"] };
const team = await createTroupe({ config: { agents: [helper] }, plugins: [caller] });

console.log(`script: ${/\d+/.exec(await team.run("helper", "run_code").text())}`);
const hits = await team.run("helper", "search_knowledge").text();
console.log("documents:", ...[...hits.matchAll(/kb\/(\S+)/g)].map(([, file]) => file).sort());

const ui = await toUIMessageResponse(team, team.run("helper", "run_code"));
const agUi = await toAgUiResponse(team, team.run("helper", "run_code"), { threadId: "t", runId: "r" });
console.log(`chat: ${(await ui.text()).includes("42")} ${(await agUi.text()).includes("RUN_FINISHED")}`);

const cases = [{ message: "run_code", expect: ['last.contains("42")'] }];
const { ok } = await evaluate(team, { run: "helper", cases });
const { complete } = await explore(troupe, "clerk", {
  calls: [["refund", {}]],
  maxCalls: 1,
  invariant: () => true,
});
console.log(`eval: ${ok}, explore: ${complete}`);

await team.close();
await troupe.close();
await store.close();
vendor.close();
vendor.closeAllConnections();
