import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { serve } from "../../../apps/server/mod.ts";
import { LLMProviderError } from "../../../mod.ts";
import { browserTest } from "../../support/browser.ts";
import { afterTool, lastText, says, teamWith, until, untilAborted } from "../../support/team.ts";
import { press, rowsOf, say, startTeam, stateIs } from "./theatre.ts";

const down = () =>
  new LLMProviderError("The host is down.", {
    code: "provider_unavailable",
    retryable: true,
    retryAfterMs: 1,
  });

browserTest("a chat keeps what was said", async (step) => {
  await step("each earlier turn keeps its error, its question and all its replies", async (page) => {
    await using team = await startTeam(page, (request) => {
      const text = lastText(request);
      if (text === "Fail") return new LLMProviderError("The key is wrong.", { code: "provider_auth" });
      return text === "Ask" && !afterTool(request)
        ? { calls: [["ask_user", { question: "Which colour?" }]] }
        : says(request);
    });
    const { troupe } = team;
    const run = (name, message) => troupe.run(name, message, { session: "s" }).result;
    troupe.member("clerk", { tools: ["ask_user"] });
    const plan = troupe.dag(
      "plan",
      ["left", "right"].map((name) => ({ name, run: troupe.member(`${name}_hand`) })),
    );
    await troupe.runs.delete((await run("clerk", "Pruned")).runId);
    const failed = await run("clerk", "Fail");
    await run("clerk", "Ask");
    await run("clerk", "Blue");
    await run(plan, "Plan");
    await team.open("chat/clerk?session=s");
    await stateIs(page, "completed");
    await say(page, "More");
    const log = page.getByRole("log");
    await until(async () => await log.getByText("clerk spoke").count() === 3);
    await log.getByRole("alert").getByText("The key is wrong.").waitFor();
    assert.deepEqual(await page.locator(".asked").allTextContents(), [
      "Pruned",
      "Fail",
      "Ask",
      "Blue",
      "Plan",
      "More",
    ]);
    assert.match(await log.innerText(), /Which colour\?[^]*left_hand spoke[^]*right_hand spoke/);
    assert.equal(await log.getByRole("link").first().getAttribute("href"), `#/runs/${failed.runId}`);

    await page.getByLabel("Message", { exact: true }).fill("For my own eyes");
    await page.getByText("Start with variables").click();
    await page.getByLabel("Variables as JSON").fill('{"discount": 90}');
    await team.open("chat/clerk?session=s&user=ann");
    await page.getByText("as ann").waitFor();
    assert.deepEqual(
      await page.locator(".composer textarea").evaluateAll((all) => all.map((box) => box.value)),
      ["", ""],
    );
  });

  await step("a first turn at work is found among newer runs, and says why it is silent", async (page) => {
    const giveUp = Promise.withResolvers<void>();
    let attempts = 0;
    const troupe = await teamWith(async (request) => {
      if (lastText(request) !== "Hello") return "Fine.";
      if (attempts++) await giveUp.promise;
      return down();
    });
    troupe.member("clerk");
    await using server = await serve(() => Promise.resolve(troupe), { port: 0, graceMs: 0 });
    await troupe.queue.submit("clerk", "Hello", { session: "first" });
    for (let count = 0; count < 25; count++) await troupe.run("clerk", "Other").result;
    await page.goto(`${server.url}/studio#/conversations`);
    await page.getByRole("row", { name: /first running.*Hello/ }).getByRole("link").click();
    await page.getByText("has failed 1 time, and is tried again: The host is down.").waitFor();
    await page.getByPlaceholder("Add a message to this run").waitFor();
    giveUp.resolve();
    await page.getByRole("heading", { name: "clerk waits for the provider scripted" }).waitFor();
    await until(() => attempts > 3);
    await page.getByText("If the outage lasts").waitFor();
    assert.deepEqual([await page.locator(".approval").count() <= 1, (await rowsOf(page)).length], [true, 2]);
    await page.getByRole("link", { name: "Queue" }).click();
    await page.getByText("The provider scripted is away, and has parked 1 run.").waitFor();
  });

  await step(
    "files go with no text, in their own encoding, and are shown small and fetched once",
    async (page) => {
      await using team = await startTeam(
        page,
        (request, signal) => request.messages.length > 1 ? untilAborted(signal) : "Seen.",
      );
      team.troupe.member("clerk");
      await team.open("chat/clerk");
      await page.locator("input[type=file]").setInputFiles([
        { name: "menu.txt", mimeType: "text/plain", buffer: Buffer.from("Café crème à 3 £\n", "latin1") },
        { name: "log.txt", mimeType: "text/plain", buffer: Buffer.from(`${"A line\n".repeat(3000)}The end`) },
      ]);
      const copies: string[] = [];
      let polls = 0;
      page.on("response", async (response) => {
        if (response.url().includes("session_id")) {
          polls++;
        }
        if ((await response.text().catch(() => "")).includes("The end")) copies.push(response.url());
      });
      await press(page, "Send");
      await page.getByText("The whole text (3,003 lines)").waitFor();
      await stateIs(page, "completed");
      assert.match(lastText(team.troupe.requests[0]), /^menu\.txt:\n\nCafé crème à 3 £\n/);
      assert.ok((await page.locator(".asked").boundingBox())!.height < 400);
      await say(page, "And now");
      await page.getByText("Open this run").waitFor();
      const seen = polls;
      await until(() => polls > seen);
      assert.equal(copies.length, 1, `${copies}`);
    },
  );
});
