import assert from "node:assert/strict";
import { workflow } from "../../../mod.ts";
import { browserTest } from "../../support/browser.ts";
import { probe, says } from "../../support/team.ts";
import { lit, press, rowsOf, startTeam, stateIs } from "./theatre.ts";

browserTest("the studio shows a function workflow", async (step) => {
  await step("a parent links to its child, which asks an approver and waits for a key", async (page) => {
    await using team = await startTeam(page, says);
    const [reader, pay] = [team.troupe.member("reader"), probe("pay")];
    const settle = team.troupe.workflow(workflow({
      name: "settle",
      uses: [reader, pay],
      async run(_input, ctx) {
        await ctx.run(reader, "Read it");
        await ctx.step("check", () => true);
        await ctx.ask("Pay it?", { choices: ["yes"], of: "approver" });
        await ctx.run(pay);
        return { paid: await ctx.waitFor("cleared", { key: "INV-7" }) };
      },
    }));
    const month = team.troupe.workflow(workflow({
      name: "month",
      uses: [settle],
      run: async (_input, ctx) => await (await ctx.start(settle)).result(),
    }));
    await team.troupe.run(month, "Close it", { runId: "may" }).result;
    await team.open("runs/may");
    await page.getByRole("log").getByText("start_settle").waitFor();
    await lit(page, "settle: waiting");
    await page.getByLabel("Child runs").getByText("waiting").waitFor();
    await page.getByRole("heading", { name: "waits for its child run" }).getByRole("link").click();
    await page.getByText("settle asks an approver").waitFor();
    await press(page, "yes");
    await page.getByText("cleared with the key INV-7").waitFor();
    assert.deepEqual((await rowsOf(page)).slice(3), [
      "check completed",
      "question completed",
      "pay completed",
      "signal cleared waiting",
    ]);
    assert.equal(await page.getByRole("link", { name: "Compare" }).count(), 0);
    await team.troupe.queue.publish("cleared", "INV-7", 5);
    await stateIs(page, "completed");
    await page.getByText("Child of").getByRole("link", { name: "may" }).click();
    await page.getByText("The child run ended.").first().waitFor();
    await stateIs(page, "completed");
    assert.deepEqual(await rowsOf(page), [
      "month completed",
      "start_settle completed",
      "child settle completed",
    ]);
  });
});
