import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { serve } from "../../../apps/server/mod.ts";
import { browserTest } from "../../support/browser.ts";
import { Project, TROUPE } from "../../support/cli.ts";
import { hasPostgres, startPostgres } from "../../support/postgres.ts";
import { until } from "../../support/team.ts";
import { hire } from "./company.ts";
import { cardFor, cellsOf, loseReplies, press, say, stateIs } from "./theatre.ts";

const WORKER = [TROUPE[0], "run", "-qA", "--no-check", fileURLToPath(import.meta.resolve("./company.ts"))];

browserTest("with a worker elsewhere on PostgreSQL, the studio tells the truth about money", async (step) => {
  if (!hasPostgres) return;
  await using cluster = await startPostgres();
  await using project = new Project({ ledger: "" });
  const place = [await cluster.database(), `${project.dir}/ledger`] as const;
  const troupe = await hire(...place);
  await using server = await serve(() => Promise.resolve(troupe), { port: 0, graceMs: 0, worker: false });
  const worker = project.start([...place], { command: WORKER });
  const ledger = () => project.read("ledger").trim().split("\n");
  const reaches = (runId, status) => until(async () => (await troupe.runs.get(runId)).status === status);

  await step("a reply that the network loses is checked, and nothing is done twice", async (page) => {
    await page.goto(`${server.url}/studio#/chat/clerk`);
    {
      await using _lost = await loseReplies(page, "**/runs");
      await say(page, "Refund 7");
      await page.getByText("counts once").waitFor();
      // The chat has found its run, so a new message would go to that.
      await stateIs(page, "waiting");
    }
    await until(async () => await page.getByLabel("Message", { exact: true }).inputValue() === "");
    const [{ runId }, ...others] = await troupe.runs.list();
    assert.deepEqual([others, await troupe.store.commands(runId, 0)], [[], []]);

    await page.getByRole("link", { name: "Inbox" }).click();
    await using lost = await loseReplies(page, "**/approvals/*");
    await page.route(`**/runs/${runId}`, (route) => route.abort());
    await press(page, "Approve");
    await page.getByRole("alert").getByText("your answer may have arrived").waitFor();
    await page.unroute(`**/runs/${runId}`);
    await page.getByText(/Approved by studio\. refund returned.*has completed/).waitFor();
    assert.deepEqual([await page.getByRole("alert").count(), ledger(), lost.count > 1], [
      0,
      ["refund 7"],
      true,
    ]);
  });

  await step(
    "a cancelled run's doubt is in the inbox, and its undo gets the result that it needs",
    async (page) => {
      const runId = await troupe.queue.submit("clerk", "Wire 8");
      await until(() => ledger().includes("wire 8"));
      await troupe.cancel(runId);
      await page.goto(`${server.url}/studio#/inbox`);
      assert.match(
        await cardFor(page, "8").innerText(),
        /may have called wire[^]*idempotency key[^]*was cancelled/,
      );
      await press(page, "Resume");
      await press(page, "It did happen");
      await press(page, "Go on with this");
      await page.getByRole("alert").getByText("has an undo, which needs its result").waitFor();
      await page.getByLabel("Result").fill('{"receipt": "W-8"}');
      await press(page, "Go on with this");
      await reaches(runId, "completed");

      await page.getByRole("link", { name: "clerk ·" }).last().click();
      await press(page, "Undo");
      await press(page, "Undo the run");
      await stateIs(page, "undone");
      assert.deepEqual(ledger().slice(-2), ["wire 8", "took back W-8"]);
      await page.getByRole("link", { name: "Runs" }).click();
      await page.getByRole("row", { name: /undone.*Wire 8/ }).waitFor();

      await page.getByRole("link", { name: "Queue" }).click();
      await page.getByLabel("Workers").waitFor();
      assert.deepEqual((await cellsOf(page.getByLabel("Workers"))).map((cells) => cells[2]), [
        `${worker.child.pid}`,
      ]);
    },
  );
});
