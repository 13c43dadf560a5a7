import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { serve } from "../../../apps/server/mod.ts";
import { LLMProviderError } from "../../../mod.ts";
import { browserTest } from "../../support/browser.ts";
import { afterTool, lastText, probe, says, teamWith, until, untilAborted } from "../../support/team.ts";
import { PIXEL, press, rowsOf, say, startTeam, stateIs } from "./theatre.ts";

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

    const places = await page.evaluate("history.length");
    await page.locator(".sidebar").getByRole("link", { name: "clerk" }).click();
    await page.waitForURL(/session=s$/);
    assert.equal(await page.evaluate("history.length"), places, "the menu adds no place for Back to stop at");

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
        {
          name: "photo.png",
          mimeType: "image/png",
          buffer: Buffer.concat([Buffer.from(PIXEL, "base64"), Buffer.alloc(4e6)]),
        },
      ]);
      const copies: string[] = [];
      let [polls, bytes] = [0, 0];
      page.on("response", async (response) => {
        if (response.url().includes("session_id")) {
          polls++;
        }
        const text = await response.text().catch(() => "");
        bytes += text.length;
        if (text.includes("The end")) copies.push(response.url());
      });
      await press(page, "Send");
      await page.getByText("The whole text (3,003 lines)").waitFor();
      await stateIs(page, "completed");
      assert.match(lastText(team.troupe.requests[0]), /^menu\.txt:\n\nCafé crème à 3 £\n/);
      assert.ok((await page.locator(".asked").boundingBox())!.height < 400);
      await page.getByAltText("photo.png").waitFor();
      await say(page, "And now");
      await page.getByText("Open this run").waitFor();
      assert.equal(await page.getByText("Nothing has been heard").count(), 0);
      await until(() => team.troupe.requests.length === 2);
      await page.clock.setFixedTime(Date.now() + 90_000);
      await page.getByText(/Working… Nothing has been heard for 1.?m/).waitFor();
      const seen = polls;
      await until(() => polls > seen);
      assert.equal(copies.length, 1, `${copies}`);
      assert.equal(Math.round(bytes / (4e6 * 4 / 3)), 1, "the image comes once, in Base64");
    },
  );

  await step(
    "a replaced turn leaves the conversation, and its call is not repeated unasked",
    async (page) => {
      const authenticate = (request: Request) => ({
        userId: "ann",
        operator: !request.headers.has("x-plain"),
      });
      await using team = await startTeam(
        page,
        (request) => lastText(request).startsWith("Pay") ? { calls: [["pay", { order: 7 }]] } : "Fine.",
        {},
        { authenticate, worker: false },
      );
      const { troupe } = team;
      const pay = probe("pay", { parameters: { type: "object" }, run: () => "receipt 1" });
      troupe.member("clerk", { tools: [pay], expose: true });
      const own = { session: "s", user: "ann" };
      for (const message of ["Hello", "Pay", "Thanks"]) {
        await troupe.run("clerk", message, { ...own, runId: message }).result;
      }
      const asked = (...messages) =>
        until(async () => `${await page.locator(".asked").allTextContents()}` === `${messages}`);

      await troupe.cancel(await troupe.queue.submit("clerk", "Never", { ...own, replaces: "Hello" }));
      await team.open("chat/clerk?session=s");
      await asked("Hello", "Pay", "Thanks", "Never");

      const messages = [{ role: "user", content: "Pay now" }] as const;
      await troupe.run("clerk", "", { ...own, messages, replaces: "Pay" }).result;
      await page.reload();
      await asked("Hello", "Pay now");
      assert.equal(
        await page.getByRole("link", { name: "Open its run" }).first().getAttribute("href"),
        "#/runs/Pay",
      );
      const warning = /A turn that was replaced has done this already\. If you approve, it is done again\./;
      assert.match(await page.locator(".approval").innerText(), RegExp(`${warning.source}[^]*receipt 1`));
      await page.getByText("In place of Pay").waitFor();
      assert.equal(await page.getByText(/fork/i).count(), 0);

      await page.setExtraHTTPHeaders({ "x-plain": "yes" });
      await page.reload();
      const card = await page.locator(".approval").innerText();
      assert.match(card, warning);
      assert.doesNotMatch(card, /receipt|No arguments/);
      await press(page, "Approve");
      await stateIs(page, "pending");
      await asked("Hello", "Pay now");
    },
  );
});
