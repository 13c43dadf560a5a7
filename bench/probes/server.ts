// A server to put under load: `bare MOCK_URL`, or `troupe MOCK_URL STORE`. It prints its address, then the bytes
// that it holds for each line on standard input, and ends when that closes.

import process from "node:process";
import { createInterface } from "node:readline";
import { API_KEY, lookup, MODEL, SYSTEM, TOOL } from "../task.ts";

declare function gc(): void;

const [subject, mockUrl, store] = process.argv.slice(2);

/** One route, which makes the streamed SDK call that an agent makes. */
async function bare(): Promise<string> {
  const [{ Hono }, { serve }, { OpenAI }] = await Promise.all([
    import("hono"),
    import("@hono/node-server"),
    import("openai"),
  ]);
  const { completions } = new OpenAI({ baseURL: mockUrl, apiKey: API_KEY }).chat;
  const app = new Hono().post("/agents/clerk/execute", async (c) => {
    const chunks = await completions.create({
      model: MODEL,
      messages: [{ role: "system", content: SYSTEM }, {
        role: "user",
        content: (await c.req.json<{ message: string }>()).message,
      }],
      tools: [{ type: "function", function: TOOL }],
      stream: true,
      stream_options: { include_usage: true },
    });
    let response = "";
    for await (const { choices } of chunks) response += choices[0]?.delta.content ?? "";
    return c.json({ response });
  });
  return await new Promise((resolve) =>
    serve(
      { fetch: app.fetch, hostname: "127.0.0.1", port: 0 },
      ({ port }) => resolve(`http://127.0.0.1:${port}`),
    )
  );
}

async function troupe(): Promise<string> {
  const { createTroupe } = await import("../../mod.ts");
  const { serve } = await import("../../apps/server/mod.ts");
  const team = await createTroupe({ store, providers: { mock: { baseUrl: mockUrl } } });
  team.agent({
    name: "clerk",
    model: `mock/${MODEL}`,
    systemPrompt: SYSTEM,
    tools: [{ ...TOOL, run: lookup }],
  });
  return (await serve(() => Promise.resolve(team), { port: 0 })).url;
}

console.log(await (subject === "bare" ? bare() : troupe()));
for await (const _ of createInterface({ input: process.stdin })) {
  gc();
  console.log(JSON.stringify(process.memoryUsage()));
}
process.exit();
