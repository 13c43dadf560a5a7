// A user's program, which every install runs. It touches each entry point, a real SDK and SQLite.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createTroupe, type Tool } from "@troupe/agents";
import { createHandler } from "@troupe/agents/server";
import { sqliteStore } from "@troupe/agents/stores";
import { logging } from "@troupe/agents/telemetry";
import { scripted } from "@troupe/agents/testing";

const chunk = { choices: [{ delta: { content: "Refunded." }, finish_reason: "stop" }], usage: {} };
const vendor = createServer((_request, response) => response.end(`data: ${JSON.stringify(chunk)}\n\n`));
await new Promise<void>((resolve) => vendor.listen(0, "127.0.0.1", resolve));
const baseUrl = `http://127.0.0.1:${(vendor.address() as AddressInfo).port}`;

const refund: Tool = { name: "refund", description: "Refunds.", approval: true, run: () => "done" };
const script = scripted([{ calls: [["refund"]] }]);
const store = await sqliteStore("runs.db");
const troupe = await createTroupe({
  config: { agents: [{ name: "clerk", model: script.model, tools: ["refund"] }] },
  plugins: [script, logging({ level: "error" }), { name: "shop", tools: [refund] }],
  providers: { vendor: { baseUrl } },
  store,
});

const { runId, status } = await troupe.run("clerk", "Refund 42").result;
const answer = await troupe.answer(runId, { approved: true }, { model: "vendor/model" }).text();
const served = await createHandler(troupe)(new Request(`http://localhost/runs/${runId}`));
console.log(status, answer, String(served.status));

await troupe.close();
await store.close();
vendor.close();
vendor.closeAllConnections();
