import assert from "node:assert/strict";
import type { ScriptedReply } from "../../../testing/mod.ts";
import { browserTest } from "../../support/browser.ts";
import { probe, resultsIn, says, until, untilAborted } from "../../support/team.ts";
import {
  cardFor,
  isWithin,
  lit,
  middleOf,
  press,
  say,
  settle,
  startShop,
  startTeam,
  stateIs,
} from "./theatre.ts";

browserTest("a click in the studio does what was meant", async (step) => {
  await step("an answered card keeps its place, so a second click pays nothing else", async (page) => {
    await using shop = await startShop(page);
    for (const order of ["A", "B"]) await shop.ask(order);
    await shop.open("inbox");
    const [first, second] = ["A", "B"].map((order) =>
      cardFor(page, order).getByRole("button", { name: "Approve" })
    );
    const before = await second.boundingBox();
    await first.click();
    await page.getByText(/pay returned “paid A”. The run has completed/).waitFor();
    await page.mouse.click(...await middleOf(first));
    assert.deepEqual(await second.boundingBox(), before);
    assert.ok(
      await first.evaluate((button) => button === button.ownerDocument.activeElement),
      "the focus stays",
    );

    await press(page, "Clear answered");
    await cardFor(page, "A").waitFor({ state: "detached" });
    assert.deepEqual(shop.paid(), ["A"]);
  });

  await step(
    "new arrivals and answers from elsewhere move no card, and keep a half-typed reason",
    async (page) => {
      await using shop = await startShop(page);
      const oldest = await shop.ask("A");
      await shop.ask("B");
      await shop.open("inbox");
      const reason = cardFor(page, "B").getByLabel("Reason");
      await reason.fill("Not on a Friday");
      const before = await reason.boundingBox();
      await shop.troupe.answer(oldest.runId, { approved: true, by: "Ann" }).result;
      await shop.ask("C");
      await cardFor(page, "A").getByText("Approved by Ann").waitFor();
      await cardFor(page, "C").waitFor();
      assert.deepEqual(await reason.boundingBox(), before);
      await press(cardFor(page, "B"), "Deny");
      await until(() =>
        shop.troupe.requests.flatMap(resultsIn).some((text) => text.includes("Not on a Friday"))
      );
    },
  );

  await step("in a conversation, an answer moves neither its card nor the next", async (page) => {
    await using shop = await startShop(page);
    await shop.open(`runs/${(await shop.ask("A B C")).runId}`);
    const buttons = ["A", "B"].map((order) => cardFor(page, order).getByRole("button", { name: "Approve" }));
    await buttons[0].click({ trial: true });
    const before = await Promise.all(buttons.map(middleOf));
    await page.mouse.click(...before[0]);
    await page.getByText("pay returned “paid A”").waitFor();
    await settle(page);
    assert.deepEqual(await Promise.all(buttons.map(middleOf)), before);
  }, { viewport: { width: 1280, height: 600 } });

  await step("a reply that grows above a card does not push it from under the pointer", async (page) => {
    const writing = Promise.withResolvers<(text: string) => void>();
    const provider = {
      name: "slow",
      stream: (
        _request,
        stream,
      ) => (writing.resolve((text) => stream.text(text)), untilAborted(stream.signal)),
    };
    const asking = Promise.withResolvers<ScriptedReply>();
    await using team = await startTeam(page, () => asking.promise, {
      plugins: [{ name: "slow", providers: [provider] }],
    });
    const clerk = team.troupe.member("clerk", { tools: [probe("pay", { approval: true })] });
    team.troupe.parallel("both", [team.troupe.member("writer", { model: "slow/model" }), clerk]);
    await team.open("chat/both");
    await say(page, "Go");
    const write = await writing.promise;
    write("Zero.");
    await page.getByRole("log").getByText("Zero.").waitFor();
    asking.resolve({ calls: [["pay"]] });
    const approve = page.getByRole("button", { name: "Approve" });
    await approve.hover();
    const before = await middleOf(approve);
    write("\n\nOne.\n\nTwo.\n\nThree.");
    await page.getByRole("log").getByText("Three.").waitFor();
    await settle(page);
    assert.deepEqual(await middleOf(approve), before);

    await page.mouse.move(0, 0);
    await until(() => isWithin(page.locator(".asked"), page.getByRole("log")));
  });

  await step("a second click where a dialog was does not reach the card under it", async (page) => {
    await using shop = await startShop(page);
    for (const order of ["A", "B"]) await shop.ask(order);
    await shop.open("inbox");
    const approve = cardFor(page, "B").getByRole("button", { name: "Approve" });
    await approve.click({ trial: true });
    const [x, y] = await middleOf(approve);
    await press(cardFor(page, "A"), "Edit");
    const back = page.getByRole("button", { name: "Back" });
    const [backX, backY] = await middleOf(back);
    await page.getByRole("dialog").evaluate(
      (dialog, by) => dialog.style.translate = by,
      `${x - backX}px ${y - backY}px`,
    );
    const answers: string[] = [];
    page.on("request", (request) => request.method() === "POST" && answers.push(request.url()));
    await page.mouse.dblclick(x, y);
    await press(cardFor(page, "A"), "Deny");
    await cardFor(page, "A").getByText("Denied by studio").waitFor();
    assert.deepEqual([answers.length, shop.paid()], [1, []]);
  });

  await step("Resume never takes the place of Cancel", async (page) => {
    await using team = await startTeam(page, (_request, signal) => untilAborted(signal));
    team.troupe.member("writer");
    await team.open("chat/writer");
    await say(page, "Go");
    await lit(page, "writer: running");
    const spot = await middleOf(page.getByRole("button", { name: "Cancel" }));
    await page.mouse.dblclick(...spot);
    await stateIs(page, "cancelled");
    assert.deepEqual(await middleOf(page.getByRole("button", { name: "Cancel", disabled: true })), spot);
  });

  await step("a denial that loses to an approval says so, and goes on saying it", async (page) => {
    await using shop = await startShop(page);
    const { runId } = await shop.ask("A");
    await page.route("**/approvals/*", async (route) => {
      await shop.troupe.answer(runId, { approved: true, by: "Ann" }).result;
      await route.continue();
    });
    await shop.open("inbox");
    await press(page, "Deny");
    await page.getByText(/Approved by Ann\. pay returned “paid A”/).waitFor();
    await page.getByRole("link", { name: "Inbox", exact: true }).waitFor();
    assert.match(await page.getByRole("alert").innerText(), /^Your answer did not count/);
  });

  await step("Enter in an empty box starts no workflow", async (page) => {
    await using team = await startTeam(page, says);
    team.troupe.sequential("flow", [team.troupe.member("writer")]);
    await team.open("chat/flow");
    const box = page.getByLabel("Message", { exact: true });
    await box.press("Enter");
    await box.fill("Go");
    await box.press("Enter");
    await lit(page, "flow: completed");
    assert.deepEqual((await team.troupe.runs.list()).map(({ message }) => message), ["Go"]);
  });

  await step("New chat asks before it leaves an approval, which can then be found again", async (page) => {
    await using shop = await startShop(page);
    await shop.open("chat/clerk");
    await say(page, "A");
    await stateIs(page, "waiting");
    await press(page, "New chat");
    await press(page, "Leave it open");
    await page.getByText("Talk to clerk").waitFor();
    await page.getByRole("link", { name: "Conversations" }).click();
    await page.getByRole("table").getByRole("link", { name: "clerk" }).click();
    await press(page, "Approve");
    await stateIs(page, "completed");
    assert.deepEqual(shop.paid(), ["A"]);
  });
});
