import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { browserTest } from "../../support/browser.ts";
import {
  afterTool,
  approveAll,
  callsThenDone,
  lastText,
  probe,
  says,
  textsOf,
  until,
} from "../../support/team.ts";
import { cardFor, isWithin, lit, openRow, press, say, startShop, startTeam, stateIs } from "./theatre.ts";

browserTest("the studio lets things be found and seen", async (step) => {
  await step("a model's row shows the prompt, the messages and the tools that it was given", async (page) => {
    await using team = await startTeam(page, callsThenDone(["echo", { text: "Hej" }]));
    const clerk = team.troupe.agent({
      name: "clerk",
      systemPrompt: "Serve {{ vars.town }}.",
      tools: ["echo"],
    });
    await team.open(
      `runs/${(await team.troupe.run(clerk, "Go", { variables: { town: "Lund" } }).result).runId}`,
    );
    await openRow(page, /^scripted\/model/);
    const request = page.getByLabel("What the model was asked");
    await request.waitFor();
    assert.deepEqual(await request.locator("dd").allTextContents(), [
      "Serve Lund.",
      "Go",
      'echo({"text":"Hej"})',
      "Hej",
    ]);
    assert.deepEqual(await request.locator("summary").allTextContents(), ["echo"]);
  });

  await step("a conversation goes on in its own tenant", async (page) => {
    await using team = await startTeam(page, says);
    team.troupe.member("clerk");
    for (const tenant of ["acme", "birch"]) {
      await team.troupe.run("clerk", `From ${tenant}`, { session: "s", user: "7", labels: { tenant } })
        .result;
    }
    await team.open("conversations");
    await page.getByRole("row").filter({ hasText: "From acme" }).getByRole("link", { name: "clerk" }).click();
    await stateIs(page, "completed");
    await say(page, "More");
    await until(() => team.troupe.requests.length === 3);
    assert.deepEqual(textsOf(team.troupe.requests[2]), ["From acme", "clerk spoke", "More"]);
  });

  await step("a request of the first release is said not to be recorded", async (page) => {
    await using team = await startTeam(page, says);
    const old = await readFile(new URL("../../fixtures/v1/completed.jsonl", import.meta.url), "utf8");
    await team.troupe.runs.import(old);
    await team.open(`runs/${(await team.troupe.runs.list())[0].runId}`);
    await openRow(page, /^scripted\/model/);
    await page.getByText(/The request cannot be shown\..*record/).waitFor();
    assert.equal(await page.getByLabel("What the model was asked").count(), 0);
  });

  await step(
    "a step shows its input, a function its result, and a failed run its variables",
    async (page) => {
      await using team = await startTeam(page, says);
      const price = () => ({ total: 42 });
      const ship = () => Promise.reject(new Error("No van."));
      const flow = team.troupe.sequential("flow", [price, ship]);
      await team.open(
        `runs/${(await team.troupe.run(flow, "Go", { variables: { item: "kettle" } }).result).runId}`,
      );
      await page.getByLabel("price: completed").click();
      await page.getByLabel("Input").getByText("kettle").waitFor();
      await page.getByLabel("Result").getByText("42").waitFor();
      await page.getByRole("log").getByText("Variables").click();
      await page.getByRole("log").getByText("42", { exact: true }).waitFor();
    },
  );

  await step("a fork links to its parent, and is compared with it", async (page) => {
    await using team = await startTeam(page, ["A plan.", "The sky is blue.", "The sky is grey."]);
    const flow = team.troupe.sequential(
      "flow",
      ["planner", "writer"].map((name) => team.troupe.member(name)),
    );
    await team.open(`runs/${(await team.troupe.run(flow, "Go", { runId: "first" }).result).runId}`);
    await page.getByLabel("writer: completed").click();
    await press(page, "Fork from here");
    await press(page, "Fork");
    assert.equal(await page.getByRole("link", { name: "first" }).getAttribute("href"), "#/runs/first");
    await stateIs(page, "completed");
    await page.getByRole("link", { name: "Compare" }).click();
    await page.getByText("1 difference").waitFor();
    assert.deepEqual(await page.locator("[data-verdict] :is(del, ins)").allTextContents(), ["blue", "grey"]);
    await page.getByText("What each model was asked").click();
    await page.getByText("system: writer").first().waitFor();
  });

  await step("runs are filtered by user and label, and Back keeps the filter and the page", async (page) => {
    await using team = await startTeam(page, says);
    team.troupe.member("writer");
    await team.troupe.run("writer", "Oldest", { user: "ann", labels: { tenant: "acme" }, runId: "wanted" })
      .result;
    for (let count = 0; count < 50; count++) await team.troupe.run("writer", "Later", { user: "ann" }).result;
    await team.troupe.run("writer", "Other", { user: "bob" }).result;
    await team.open("runs");
    await page.getByLabel("User").fill("ann");
    await page.keyboard.press("Enter");
    await page.waitForURL(/user_id=ann/);
    await page.getByText("Other").waitFor({ state: "detached" });
    await press(page, "Older");
    const row = page.getByRole("row", { name: /wanted.*ann.*tenant:acme.*Oldest/ });
    await row.getByRole("link").click();
    await stateIs(page, "completed");
    await page.goBack();
    await row.waitFor();
    assert.deepEqual([await page.locator("tbody tr").count(), await page.getByLabel("User").inputValue()], [
      1,
      "ann",
    ]);
    await team.open("runs?label=tenant:acme");
    await page.reload();
    await row.waitFor();
    assert.equal(await page.locator("tbody tr").count(), 1);
  });

  await step(
    "a conversation shows all its turns and calls in a second tab, and drafts outlive a visit",
    async (page) => {
      await using team = await startTeam(
        page,
        (request) =>
          afterTool(request)
            ? `Said ${lastText(request)}.`
            : { calls: [["echo", { text: lastText(request) }]] },
      );
      team.troupe.member("parrot", { tools: ["echo"] });
      await team.open("chat/parrot");
      await say(page, "one");
      await stateIs(page, "completed");
      const tab = await page.context().newPage();
      await tab.goto(page.url());
      await say(page, "two");
      await tab.getByRole("log").getByText("Said two.").waitFor({ timeout: 60_000 });
      assert.deepEqual(await tab.locator(".asked").allTextContents(), ["one", "two"]);
      assert.equal(await tab.locator(".deed", { hasText: "echo" }).count(), 2);

      await page.getByLabel("Message", { exact: true }).fill("half a thought");
      await page.getByText("Start with variables").click();
      await page.getByLabel("Variables as JSON").fill('{"a": 1}');
      await page.getByRole("link", { name: "Runs" }).click();
      await page.getByRole("navigation").getByRole("link", { name: "parrot" }).click();
      await page.getByText("Start with variables (set)").waitFor();
      await page.getByRole("log").getByText("Said one.").waitFor();
      assert.equal(await page.getByLabel("Message", { exact: true }).inputValue(), "half a thought");
    },
  );

  await step("a long chat keeps its newest reply and card in view", async (page) => {
    await using team = await startTeam(
      page,
      (request) =>
        lastText(request) === "Pay"
          ? { calls: [["pay"]] }
          : `${"Line.\n\n".repeat(8)}End of ${lastText(request)}`,
    );
    team.troupe.member("writer", { tools: [probe("pay", { approval: true })] });
    await team.open("chat/writer");
    for (let turn = 1; turn <= 7; turn++) {
      await page.getByPlaceholder("Message writer").waitFor();
      await say(page, `${turn}`);
      const end = page.getByRole("log").getByText(`End of ${turn}`);
      await until(() => isWithin(end, page.getByRole("log")));
    }
    await page.getByPlaceholder("Message writer").waitFor();
    await say(page, "Pay");
    await until(() => isWithin(page.locator(".approval"), page.getByRole("log")));
  });

  await step(
    "the inbox tells whose call it is, keeps a run's second wait, and starts at the oldest",
    async (page) => {
      await using shop = await startShop(page, {}, { worker: false });
      await shop.ask("A B", { user: "ann" });
      for (let count = 0; count < 52; count++) await shop.ask(`N${count}`);
      await shop.open("inbox");
      assert.match(await page.locator(".approval").first().innerText(), /ann[^]*A B[^]*order\s+A/);
      await press(cardFor(page, "A"), "Approve");
      await cardFor(page, "A").getByText("waits for a worker").waitFor();
      await page.reload();
      await cardFor(page, "B").getByRole("button", { name: "Approve", disabled: false }).waitFor();
      await press(page, "Show 3 more");
      await cardFor(page, "N51").waitFor();
    },
  );

  await step("a run that reached a limit is resumed with a higher one", async (page) => {
    await using team = await startTeam(page, says, { limits: { maxSteps: 1 } });
    const flow = team.troupe.sequential("flow", ["a", "b"].map((name) => team.troupe.member(name)));
    await team.open(`runs/${(await team.troupe.run(flow, "Go").result).runId}`);
    await press(page, "Resume");
    await page.getByLabel("New limit").fill("many");
    await press(page, "Resume with this limit");
    await page.getByText("must be a number above 0").waitFor();
    await page.getByLabel("New limit").fill("5");
    await press(page, "Resume with this limit");
    await lit(page, "flow: completed");
  });

  await step("a loop's passes are numbered, and the timeline follows playback at any speed", async (page) => {
    await using team = await startTeam(page, says);
    const loop = team.troupe.loop("again", [team.troupe.member("writer")], { maxIterations: 20 });
    await team.open(`runs/${(await team.troupe.run(loop, "Go").result).runId}`);
    await page.getByText("pass 20").waitFor();
    await page.getByLabel("Speed").selectOption("16");
    await press(page, "Play back");
    await page.getByText("pass 20").waitFor({ state: "detached" });
    await page.getByRole("button", { name: "Play back" }).waitFor();
    await page.getByLabel("Moment").press("ArrowLeft");
    await page.getByLabel("Moment").press("ArrowLeft");
    const played = page.locator("[data-played=true]", { hasText: "pass 20" });
    assert.ok(await isWithin(played, page.locator(".timeline")));
  });

  await step("at 390 px the cost is shown, and a long name pushes nothing away", async (page) => {
    await using shop = await startShop(page);
    const { runId } = await approveAll(shop.troupe, await shop.ask("A"));
    await shop.troupe.run(shop.troupe.member("n".repeat(64)), "B").result;
    for (const [address, cost] of [["runs", "td.cost"], [`runs/${runId}`, ".spend"]]) {
      await shop.open(address);
      const { x, width } = (await page.locator(cost).first().boundingBox())!;
      assert.ok(width > 0 && x + width <= 390, address);
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
    }
  }, { viewport: { width: 390, height: 800 } });
});
