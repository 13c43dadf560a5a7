import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { LLMProviderError } from "../../../mod.ts";
import { browserTest } from "../../support/browser.ts";
import { approveAll, resultsIn, textsOf, untilAborted, who } from "../../support/team.ts";
import { lit, POST, press, say, script, startTheatre } from "./theatre.ts";

browserTest("the studio runs a team", async (step) => {
  await step(
    "a workflow lights its chart, waits for approval, and is forked from the middle",
    async (page) => {
      const writing = Promise.withResolvers<void>();
      await using theatre = await startTheatre((request) => writing.promise.then(() => script(request)));
      const { troupe, publish } = theatre;
      await page.goto(`${theatre.url}/studio`);
      await say(page, "Announce it.");
      await lit(page, "writer: running");
      await lit(page, "publisher: not reached");
      writing.resolve();
      await lit(page, "publisher: waiting");
      assert.equal(publish.calls.length, 0);
      assert.deepEqual(await page.locator(".approval dd").allTextContents(), Object.values(POST));

      await press(page, "Approve");
      await lit(page, "release: completed");
      assert.deepEqual(publish.calls.map(({ args }) => args), [POST]);
      assert.match(await page.locator(".spend").innerText(), /3 model calls · 30 tokens in, 15 out/);

      await page.getByLabel("publisher: completed").click();
      await press(page, "Fork from here");
      await page.getByRole("dialog").getByText("repeats what these did: publish.").waitFor();
      await press(page, "Fork");
      await page.waitForURL(/#\/runs\/./);
      await lit(page, "publisher: waiting");
      await page.getByText("Announce it.").waitFor();
      assert.deepEqual(troupe.requests.map(who), ["writer", "publisher", "publisher", "publisher"]);
      assert.deepEqual((await troupe.runs.list()).map(({ status }) => status), ["waiting", "completed"]);
    },
  );

  await step("a fork names what it will ask about, and its card keeps an earlier result", async (page) => {
    await using theatre = await startTheatre((request) =>
      resultsIn(request).length ? "Done." : { calls: [["echo", { text: "Hi" }], ["publish", POST]] }
    );
    theatre.troupe.member("crier", { tools: ["echo", theatre.publish] });
    const { runId } = await theatre.troupe.run("crier", "Go").result;
    await page.goto(`${theatre.url}/studio#/runs/${runId}`);
    await page.getByLabel("crier: completed").click();
    await press(page, "Fork from here");
    assert.match(await page.locator("dialog .caution").innerText(), /repeats what these did: publish\.$/);
    await press(page, "Fork");
    await page.locator(".approval").getByText("published", { exact: true }).waitFor();
    await press(page, "Keep the earlier result");
    await lit(page, "crier: completed");
    assert.deepEqual([theatre.publish.calls.length, resultsIn(theatre.troupe.requests.at(-1)).length], [
      1,
      2,
    ]);
  });

  await step("a chat keeps its history across a reload, until a new one begins", async (page) => {
    await using theatre = await startTheatre(["First.", "Second.", "Third."]);
    await page.goto(`${theatre.url}/studio#/chat/writer`);
    await say(page, "One");
    await page.locator(".reply", { hasText: "First." }).waitFor();
    await page.reload();
    await say(page, "Two");
    await page.locator(".reply", { hasText: "Second." }).waitFor();
    await page.locator(".reply", { hasText: "First." }).waitFor();
    await page.getByPlaceholder("Message writer").waitFor();
    await press(page, "New chat");
    await page.getByText("Talk to writer").waitFor();
    await say(page, "Three");
    await page.locator(".reply", { hasText: "Third." }).waitFor();
    assert.deepEqual(theatre.troupe.requests.map(textsOf), [["One"], ["One", "First.", "Two"], ["Three"]]);
  });

  await step("a run is cancelled, fails, is resumed and is exported", async (page) => {
    const asked = Promise.withResolvers<void>();
    const turns = [
      (signal) => (asked.resolve(), untilAborted(signal)),
      () => new LLMProviderError("The model is on strike.", { code: "provider_rejected" }),
      () => "At last.",
    ];
    await using theatre = await startTheatre((_request, signal) => turns.shift()!(signal));
    await page.goto(`${theatre.url}/studio#/chat/writer`);
    await say(page, "Go");
    await asked.promise;
    await press(page, "Cancel");
    await lit(page, "writer: cancelled");
    await press(page, "Resume");
    await page.getByRole("alert").getByText("on strike").waitFor();
    await lit(page, "writer: failed");
    await press(page, "Resume");
    await lit(page, "writer: completed");
    await page.getByRole("status").getByText("completed").waitFor();

    const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export")]);
    const replayed = await theatre.troupe.replay(await readFile(await download.path(), "utf8")).result;
    assert.equal(replayed.content, "At last.");
  });

  await step("a stored run is found, wound back and opened by keyboard", async (page) => {
    await using theatre = await startTheatre();
    await approveAll(theatre.troupe, await theatre.troupe.run("release", "Go").result);
    await page.goto(`${theatre.url}/studio#/runs`);
    await page.getByLabel("Status").selectOption("failed");
    await page.getByText("No run fits these filters").waitFor();
    await page.getByLabel("Status").selectOption("completed");
    await page.getByRole("table").getByRole("link", { name: "release" }).press("Enter");
    await page.getByRole("status").getByText("completed").waitFor();
    await page.getByLabel("Moment").press("Home");
    await lit(page, "writer: not reached");
    await page.getByLabel("Moment").press("End");
    await page.getByLabel("publisher: completed").press("Enter");
    await page.getByRole("button", { expanded: true }).focus();
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await page.locator(".details").getByText("Approved.").waitFor();
    assert.match(await page.locator(".details").innerText(), /Out now[^]*published/);
  });

  await step("a broken stream is taken up where it broke", async (page) => {
    await using theatre = await startTheatre();
    const { runId } = await approveAll(theatre.troupe, await theatre.troupe.run("release", "Go").result);
    await page.route("**/events?*", async (route) => {
      const response = await route.fetch();
      await route.fulfill({
        response,
        body: (await response.text()).split(/(?<=\n\n)/).slice(0, 6).join("") + "data: {",
      });
    }, { times: 1 });
    await page.goto(`${theatre.url}/studio#/runs/${runId}`);
    await lit(page, "release: completed");
    const { length } = await Array.fromAsync(theatre.troupe.runs.events(runId));
    assert.equal(await page.getByLabel("Moment").getAttribute("max"), `${length}`);
  });
});
