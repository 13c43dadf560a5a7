// The helpdesk example with two more routes for its test. It is a process, as the example imports Troupe by name.
import { createApp } from "../../examples/helpdesk/app.ts";
import { databases } from "../../examples/helpdesk/shops.ts";
import { createTeam } from "../../examples/helpdesk/team.ts";

/** Holds back all but the first three words of the long answer, until `goOn` is called. */
function brake() {
  const gate = Promise.withResolvers<void>();
  async function model(call, next) {
    if (!call.request.messages.at(-1).content.includes("policy")) return next(call);
    const words: string[] = [];
    const text = (word) => words.push(word) <= 3 && call.stream.text(word);
    const reply = await next({ ...call, stream: { ...call.stream, text } });
    await gate.promise;
    call.stream.text(words.slice(3).join(""));
    return reply;
  }
  return { plugin: { name: "brake", middleware: { model } }, goOn: gate.resolve };
}

const held = brake();
const troupe = await createTeam({ store: "runs.db", plugins: [held.plugin] });
const app = createApp(troupe, "page")
  .get("/go-on", (c) => c.json(held.goOn() ?? null))
  .get("/facts", async (c) => c.json({ databases, usage: await troupe.usage({ by: "labels.tenant" }) }));
Deno.serve({ hostname: "127.0.0.1", port: 0, onListen: ({ port }) => console.log(port) }, app.fetch);
