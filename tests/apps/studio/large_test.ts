import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { serve } from "../../../apps/server/mod.ts";
import { browserTest } from "../../support/browser.ts";
import { says, teamWith, tempFolder, until, untilAborted, who } from "../../support/team.ts";
import { isWithin, lit, press, startTeam, stateIs } from "./theatre.ts";

browserTest("the studio keeps up with large runs", async (step) => {
  await step("the timeline follows a live run, and the keys go past its first rows", async (page) => {
    const gate = Promise.withResolvers<void>();
    await using team = await startTeam(page, (request) => gate.promise.then(() => says(request)), {
      limits: { maxSteps: 1000 },
    });
    const loop = team.troupe.loop("again", [team.troupe.member("writer")], { maxIterations: 160 });
    await team.open(`runs/${await team.troupe.queue.submit(loop, "Go")}`);
    await lit(page, "writer: running");
    gate.resolve();
    await stateIs(page, "completed");
    await until(() => isWithin(page.getByText("pass 160"), page.locator(".timeline")));

    const focusedRow = () =>
      page.locator(".timeline").evaluate((frame) =>
        [...frame.querySelectorAll(".row")].indexOf(frame.ownerDocument.activeElement)
      );
    await page.reload();
    await page.locator(".row").nth(299).press("ArrowDown");
    await until(async () => await focusedRow() === 300);
    await page.reload();
    await page.locator(".more").press("Enter");
    await until(async () => await focusedRow() === 300);
  });

  await step("of 20 agents, the one at work is in view, and each can be told apart", async (page) => {
    const names = Array.from(
      { length: 20 },
      (_, index) => `regional_customer_support_specialist_${index + 1}`,
    );
    await using team = await startTeam(
      page,
      (request, signal) =>
        who(request) === "boss"
          ? { calls: [[`handoff_to_${names[19]}`, { query: "Help" }]] }
          : untilAborted(signal),
    );
    team.troupe.member("boss", { canCall: names.map((name) => team.troupe.member(name)) });
    await team.open(`runs/${await team.troupe.queue.submit("boss", "Go")}`);
    await until(() => isWithin(page.getByLabel(`${names[19]}: running`), page.locator(".chart")));
    await press(page, "Fit the chart");
    assert.ok(await isWithin(page.locator(".chart > svg"), page.locator(".chart")));
    assert.ok(
      (await page.getByLabel(`${names[0]}: not reached`).boundingBox())!.height > 36,
      "two thirds of its size",
    );
    assert.equal(new Set(await page.locator(".step > text").allTextContents()).size, 21);

    await page.setViewportSize({ width: 390, height: 800 });
    await page.reload();
    await press(page, "Fit the chart");
    assert.ok(await isWithin(page.locator(".chart > svg"), page.locator(".chart")));
    assert.ok(
      (await page.getByLabel(`${names[0]}: not reached`).boundingBox())!.height > 36,
      "on a phone too",
    );
  });

  await step(
    "a reload redraws the chart, a new prompt is a difference, and a budget is no limit to raise",
    async (page) => {
      await using folder = await tempFolder();
      const file = folder.file("agents.json");
      const edit = (prompt: string, steps: string[]) =>
        writeFile(
          file,
          JSON.stringify({
            agents: [{ name: "writer", system_prompt: prompt }, { name: "editor" }],
            workflows: [{ name: "flow", type: "sequential", steps }],
            budgets: [{ name: "tight", per: "user", tokens: 9000 }],
          }),
        );
      await edit("Be brief.", ["writer"]);
      let troupe;
      const script = (request) => ({
        text: "The same.",
        usage: { inputTokens: request.messages[0].content === "Splurge" ? 9000 : 10 },
      });
      const load = async () =>
        troupe = await teamWith(script, { config: file, store: folder.file("runs.db") });
      await using server = await serve(load, { port: 0, graceMs: 0, watch: [file] });
      await troupe.run("writer", "Go", { runId: "old" }).result;
      await page.goto(`${server.url}/studio#/chat/flow`);
      await lit(page, "writer: not reached");
      await edit("Be kind.", ["writer", "editor"]);
      await lit(page, "editor: not reached");

      await troupe.run("writer", "Go", { runId: "new" }).result;
      await page.goto(`${server.url}/studio#/compare/old/new`);
      await page.getByText("1 difference").waitFor();
      await page.getByText("differs", { exact: true }).click();
      await page.locator("ins", { hasText: "kind" }).waitFor();

      const { runId, error } = await troupe.run("flow", "Splurge").result;
      assert.equal(error.code, "budget_exceeded");
      await page.goto(`${server.url}/studio#/runs/${runId}`);
      await press(page, "Resume");
      await page.getByText("It has failed 2 times in a row").waitFor();
      assert.equal(await page.getByRole("dialog").count(), 0);
    },
  );
});
