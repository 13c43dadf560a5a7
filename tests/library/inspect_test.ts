import assert from "node:assert/strict";
import { workflow } from "../../mod.ts";
import { afterTool, lastText, probe, teamWith } from "../support/team.ts";

Deno.test("a held call's context has the untrusted text of earlier turns, and no other tool's", async () => {
  await using troupe = await teamWith((request) =>
    afterTool(request) ? "Read." : { calls: lastText(request).split(" ").map((name) => [name] as const) }
  );
  const tools = [
    probe("mail", { readOnly: true, untrusted: true }),
    probe("stock", { readOnly: true }),
    probe("pay"),
  ];
  const clerk = troupe.member("clerk", { tools });
  await troupe.run(clerk, "mail stock", { session: "s" }).result;
  const { runId, waiting: [{ id }] } = await troupe.run(clerk, "pay", { session: "s" }).result;
  assert.deepEqual(await troupe.runs.waitContext(runId, id), {
    untrusted: [{ source: "mail", text: "mail ran" }],
  });
  await assert.rejects(troupe.runs.waitContext(runId, "other"), { code: "not_found" });
});

Deno.test("a limit that a run shares with its children is named, so that a resume can raise it", async () => {
  await using troupe = await teamWith(() => ({ text: "Long.", usage: { inputTokens: 6000 } }));
  const writer = troupe.member("writer");
  const parent = troupe.workflow(workflow({
    name: "parent",
    uses: [writer],
    async run(_input, ctx) {
      await (await ctx.start(writer, "One")).result();
      return await ctx.run(writer, "Two");
    },
  }));
  const { error } = await troupe.run(parent, "Go", { limits: { tokens: 6000 } }).result;
  assert.match(error!.message, /and its children/);
  assert.equal(error!.limit, "tokens");
});
