import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { serve } from "../../../apps/server/mod.ts";
import { LLMProviderError } from "../../../mod.ts";
import { browserTest } from "../../support/browser.ts";
import {
  approveAll,
  callsThenDone,
  cutAfter,
  entriesIn,
  lastText,
  probe,
  says,
  teamWith,
  tempFolder,
  until,
  untilAborted,
  who,
} from "../../support/team.ts";
import { isWithin, lit, openRow, press, rowsOf, say, startShop, startTeam, stateIs } from "./theatre.ts";

const refusal = (message: string) => new LLMProviderError(message, { code: "provider_auth", status: 401 });

/** Replaces a run by what a crash just after its first entry of some type would have left. */
async function crash(troupe, runId: string, type: string) {
  const exported = await troupe.runs.export(runId);
  await troupe.runs.delete(runId);
  await troupe.runs.import(cutAfter(exported, entriesIn(exported).find((entry) => entry.type === type).seq));
}

browserTest("the studio shows a run's real state", async (step) => {
  await step("a run whose process died says so, reaches the inbox, and is resumed", async (page) => {
    await using team = await startTeam(page, says);
    const { runId } = await team.troupe.run(team.troupe.member("writer"), "Go").result;
    await crash(team.troupe, runId, "step.started");
    await team.open(`runs/${runId}`);
    await stateIs(page, "interrupted");
    await lit(page, "writer: interrupted");
    assert.equal(await page.getByText("Working…").count(), 0);
    await page.getByRole("link", { name: "Inbox 1" }).click();
    await press(page.locator(".approval"), "Resume");
    await page.getByText("The run has completed.").waitFor();
  });

  await step(
    "a call in doubt gives its key and its start, and can be said to have happened",
    async (page) => {
      await using shop = await startShop(page);
      const { runId } = await approveAll(shop.troupe, await shop.ask("A"));
      await crash(shop.troupe, runId, "action.started");
      const [{ idempotencyKey }] = (await shop.troupe.runs.get(runId)).waiting;
      await shop.open("inbox");
      assert.match(
        await page.locator(".approval").innerText(),
        RegExp(`started[^]*${idempotencyKey}[^]*happen twice`),
      );
      await press(page, "It did happen");
      await page.getByLabel("Result").fill("receipt 7");
      await press(page, "Go on with this");
      await page.getByText("The run has completed.").waitFor();
      assert.deepEqual(shop.paid(), ["A"]);
      assert.match(lastText(shop.troupe.requests.at(-1)), /receipt 7/);
    },
  );

  await step(
    "a step that threw is named as having maybe acted, and its doubt has the error",
    async (page) => {
      await using team = await startTeam(page, says);
      const ship = () => Promise.reject(new Error("No van."));
      await team.open(`runs/${(await team.troupe.run(team.troupe.sequential("flow", [ship])).result).runId}`);
      await page.getByText("may have taken effect: ship.").waitFor();
      await press(page, "Resume");
      assert.match(await page.locator(".approval").innerText(), /It failed[^]*error\s+.*No van\./);
    },
  );

  await step("of two waits for one signal, a card ends its own", async (page) => {
    await using team = await startTeam(page, says);
    const waits = ["first", "second"].map((name) => team.troupe.wait(name, { signal: "go" }));
    const { runId } = await team.troupe.run(team.troupe.parallel("both", waits)).result;
    await team.open(`runs/${runId}`);
    await press(page.getByLabel("signal: second"), "Send the signal");
    await lit(page, "second: completed");
    await lit(page, "first: waiting");
  });

  await step("a run that waits for a worker is pending, and one that is removed is deleted", async (page) => {
    await using shop = await startShop(page, {}, { worker: false });
    const { runId } = await shop.ask("A");
    await shop.open(`runs/${runId}`);
    await press(page, "Approve");
    await stateIs(page, "pending");
    await page.reload();
    await page.getByText("It goes on when a worker takes it.").waitFor();
    assert.equal(await page.getByRole("button", { name: /Approve|Resume/, disabled: false }).count(), 0);
    await shop.troupe.runs.delete(runId);
    await stateIs(page, "deleted");
  });

  await step(
    "a failed model call has a row, and a resume elsewhere brings the page back to work",
    async (page) => {
      const writing = Promise.withResolvers<string>();
      const replies = [refusal("The key is wrong."), refusal("The key is wrong."), writing.promise];
      await using team = await startTeam(page, () => replies.shift()!);
      team.troupe.sequential("flow", [team.troupe.member("writer")]);
      await team.open("chat/flow");
      await say(page, "Go");
      await stateIs(page, "failed");
      assert.deepEqual(await rowsOf(page), ["flow failed", "writer failed", "model failed"]);
      await press(page, "Resume");
      await page.getByText("It has failed 2 times in a row").waitFor();

      const [{ runId }] = await team.troupe.runs.list();
      const resumed = team.troupe.resume(runId);
      await stateIs(page, "running");
      await lit(page, "writer: running");
      writing.resolve("At last.");
      await resumed.result;
      await lit(page, "flow: completed");
      assert.deepEqual((await rowsOf(page)).slice(2), [
        "model failed",
        "model failed",
        "scripted/model completed",
      ]);
    },
  );

  await step("text after a resume does not join the text that was cut off", async (page) => {
    const words = ["Abandoned", "Fresh"];
    const provider = {
      name: "slow",
      stream: (_request, stream) => (stream.text(words.shift()), untilAborted(stream.signal)),
    };
    await using team = await startTeam(page, says, { plugins: [{ name: "slow", providers: [provider] }] });
    team.troupe.member("writer", { model: "slow/model" });
    await team.open("chat/writer");
    await say(page, "Go");
    await page.locator(".reply", { hasText: "Abandoned" }).waitFor();
    await press(page, "Cancel");
    await stateIs(page, "cancelled");
    await press(page, "Resume");
    await page.locator(".reply", { hasText: "Fresh" }).waitFor();
    assert.deepEqual(await page.locator(".reply").allTextContents(), [
      "writer (cut off)Abandoned",
      "writerFresh",
    ]);
  });

  await step("a call that was cancelled in flight is in doubt, until it has run again", async (page) => {
    await using team = await startTeam(page, callsThenDone(["pay"]));
    const pay = probe("pay", {
      run: (_args, { signal }) => pay.calls.length > 1 ? "paid" : untilAborted(signal),
    });
    team.troupe.member("clerk", { tools: [pay] });
    await team.open("chat/clerk");
    await say(page, "Go");
    await until(() => pay.calls.length);
    await press(page, "Cancel");
    await stateIs(page, "cancelled");
    assert.equal((await rowsOf(page))[2], "pay in_doubt");
    await page.getByText("may have taken effect").first().waitFor();
    await press(page, "Resume");
    await press(page, "Run it again");
    await stateIs(page, "completed");
    await openRow(page, /^pay completed/);
    await page.locator(".details").getByText("paid").waitFor();
    assert.equal(await page.locator(".problem").count(), 0);
  });

  await step("a call in doubt that is about to be undone is not offered to run again", async (page) => {
    await using team = await startTeam(page, callsThenDone(["pay"]));
    const pay = probe("pay", { run: (_args, { signal }) => untilAborted(signal), undo: () => {} });
    const { id } = team.troupe.run(team.troupe.member("clerk", { tools: [pay] }), "Go");
    await until(() => pay.calls.length);
    await team.troupe.cancel(id);
    await team.troupe.undo(id).result;
    await team.open(`runs/${id}`);
    await page.getByText("There is nothing to undo.").waitFor();
    assert.equal(await page.getByRole("button", { name: "Run it again" }).count(), 0);
    await press(page, "It did not happen");
    await stateIs(page, "cancelled");
  });

  await step("a map with a failed item is red, and opens that item", async (page) => {
    await using team = await startTeam(
      page,
      (request) => lastText(request) === "2" ? refusal("No twos.") : "Fine.",
    );
    const each = team.troupe.map("each", { over: "[1, 2, 3]", run: team.troupe.member("writer") });
    await team.open(`runs/${(await team.troupe.run(each).result).runId}`);
    await page.getByLabel("writer: failed").click();
    assert.match(await page.locator(".timeline li:has(.details)").innerText(), /item 2[^]*No twos/);
  });

  await step("two conditions that lead to one step are one arrow, and are shown whole", async (page) => {
    await using team = await startTeam(page, says);
    const [from, to] = ["a", "b"].map((name) => team.troupe.member(name));
    const conditions = ["north", "south"].map((side) => `vars.customer_shipping_region == "${side}"`);
    const graph = team.troupe.graph("route", {
      entry: from,
      edges: conditions.map((when) => ({ from, to, when })),
    });
    const variables = { customer_shipping_region: "south" };
    await team.open(`runs/${(await team.troupe.run(graph, "Go", { variables }).result).runId}`);
    await lit(page, "b: completed");
    const lines = await page.locator(".arrow[data-taken=true]:has(text)").locator("text").allTextContents();
    assert.equal(lines.join(" "), conditions.join(" or "));
  });

  await step("a fork tells its own calls apart, and keeps a parallel step that had ended", async (page) => {
    const leftEnded = Promise.withResolvers<void>();
    await using team = await startTeam(page, async (request) => {
      if (who(request) === "b") await leftEnded.promise;
      return says(request);
    });
    const steps = [{ name: "left", run: team.troupe.member("a") }, {
      name: "right",
      run: team.troupe.member("b"),
    }];
    const onEvent = ({ type }) => type === "step.completed" && leftEnded.resolve();
    await team.open(
      `runs/${(await team.troupe.run(team.troupe.dag("plan", steps), "Go", { onEvent }).result).runId}`,
    );
    await page.getByLabel("right: completed").click();
    assert.deepEqual((await rowsOf(page)).filter((row) => !row.includes("/")), [
      "plan completed",
      "left completed",
      "right completed",
    ]);
    await press(page, "Fork from here");
    await press(page, "Fork");
    await page.getByText("Fork of").waitFor();
    await stateIs(page, "completed");
    assert.deepEqual(team.troupe.requests.map(who), ["a", "b", "b"]);
    assert.match(await page.locator(".spend").innerText(), /^2 model calls · 20 tokens in/);
    assert.match(await page.locator(".own").innerText(), /: 1 model call · 10 tokens in/);
    await team.open("runs");
    await page.locator("td.cost").first().waitFor();
    assert.deepEqual(await page.locator("td.cost small").allTextContents(), [
      "30 tokens",
      "unknown its own",
      "30 tokens",
    ]);
  });

  await step("a fork does not count the time since its parent ran", async (page) => {
    await using team = await startTeam(page, says);
    const { troupe } = team;
    const flow = troupe.sequential("flow", ["a", "b"].map((name) => troupe.member(name)));
    const { runId } = await troupe.run(flow, "Go").result;
    const exported = await troupe.runs.export(runId);
    await troupe.runs.delete(runId);
    await troupe.runs.import(exported.replace(/"\d{4}(-\d\d-\d\dT)/g, '"2020$1'));
    await team.open(`runs/${runId}`);
    await page.getByLabel("b: completed").click();
    await page.locator(".details").getByText("2020").waitFor();
    await press(page, "Fork from here");
    await press(page, "Fork");
    await page.getByText("Fork of").waitFor();
    await lit(page, "flow: completed");
    const times = await page.locator(".timeline .row > .figure:last-child").allTextContents();
    assert.deepEqual(times.map((time) => time.replace(/^[\d.]+m?s$/, "brief")), [
      "brief",
      "kept",
      "kept",
      "brief",
      "brief",
    ]);
  });

  await step("a step past the first 300 rows opens among its neighbours", async (page) => {
    await using team = await startTeam(page, says, { limits: { maxSteps: 1000 } });
    const steps = Array.from({ length: 200 }, (_, index) => team.troupe.member(`step_${index}`));
    await team.open(
      `runs/${(await team.troupe.run(team.troupe.sequential("long", steps), "Go").result).runId}`,
    );
    await page.getByLabel("Find a step").fill("step_190");
    const box = page.getByLabel("step_190: completed");
    await until(() => isWithin(box, page.locator(".chart")));
    await box.click();
    const rows = await rowsOf(page);
    assert.equal(rows[rows.indexOf("step_190 completed") - 2], "step_189 completed");
    assert.ok(await isWithin(page.locator(".row[aria-expanded=true]"), page.locator(".timeline")));

    const picture = page.locator(".chart > svg");
    await press(page, "Fit the chart");
    assert.ok(await isWithin(picture, page.locator(".chart")));
    const { width } = (await picture.boundingBox())!;
    await press(page, "Zoom in");
    assert.ok((await picture.boundingBox())!.width > width);
  });

  await step("arithmetic keeps its signs, and entities are decoded", async (page) => {
    await using team = await startTeam(page, ["2*3*4 = 24, R&amp;D is *fine*, `&amp;` and &lt;b&gt;"]);
    await team.open(`runs/${(await team.troupe.run(team.troupe.member("writer"), "Go").result).runId}`);
    assert.equal(await page.locator(".markdown").innerText(), "2*3*4 = 24, R&D is fine, &amp; and <b>");
  });

  await step("a broken reload and a lost connection each leave a message", async (page) => {
    await using folder = await tempFolder();
    const file = folder.file("agents.yaml");
    await writeFile(file, "agents: [{ name: writer }]");
    const load = () => teamWith(says, { config: file });
    await using server = await serve(load, { port: 0, graceMs: 0, watch: [file], onError() {} });
    await page.goto(`${server.url}/studio`);
    await page.getByText("Talk to writer").waitFor();
    await writeFile(file, "agents: [{ name: writer, tols: [] }]");
    await page.getByRole("alert").getByText(/old config is still in use[^]*tols/).waitFor();
    await server.close();
    await page.getByRole("alert").getByText("No connection").waitFor();
  });
});
