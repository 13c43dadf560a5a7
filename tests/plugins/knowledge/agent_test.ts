import assert from "node:assert/strict";
import { createTroupe } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { folder } from "../tools/fixture.ts";

Deno.test("an agent searches the knowledge beside its config, as it is at each run", async () => {
  using files = folder({
    "agents.yaml": "agents:\n  - { name: clerk, knowledge: handbook }\n",
    "handbook/returns.md": "# Returns\n\nThe refund time is fourteen days.",
    "handbook/post.md": "# Post\n\nParcels leave on Mondays.",
  });
  const script = scripted(({ messages }) => {
    const { role, content } = messages.at(-1);
    return role === "tool" ? content : { calls: [["search_knowledge", { query: content }]] };
  });
  await using troupe = await createTroupe({
    config: files.path("agents.yaml"),
    store: files.path("runs.db"),
    plugins: [script],
    model: script.model,
  });
  const ask = () => troupe.run("clerk", "How long do refunds take?").text();
  assert.equal(await ask(), "[1] handbook/returns.md (Returns)\nThe refund time is fourteen days.");
  files.write("handbook/returns.md", "# Returns\n\nThe refund time is a month.");
  assert.match(await ask(), /a month/);
});
