import assert from "node:assert/strict";
import { join } from "node:path";
import { build, stop } from "esbuild";
import { browserTest } from "../support/browser.ts";
import { CHECKOUT, IN_CHECKOUT } from "../support/checkout.ts";
import { tempFolder } from "../support/team.ts";

browserTest("the helpdesk example", async (step) => {
  await using folder = await tempFolder();
  await build({
    absWorkingDir: join(CHECKOUT, "examples/helpdesk/web"),
    entryPoints: ["index.html", "main.tsx", "style.css"],
    loader: { ".html": "copy" },
    nodePaths: [join(CHECKOUT, "tests/node_modules")],
    bundle: true,
    format: "esm",
    jsx: "automatic",
    outdir: folder.file("page"),
  }).finally(stop);
  await using server = new Deno.Command(Deno.execPath(), {
    args: [
      "run",
      "-qA",
      ...IN_CHECKOUT,
      join(CHECKOUT, "tests/project/helpdesk_server.ts"),
    ],
    cwd: folder.path,
    env: { TROUPE_MODEL: "", NO_COLOR: "1" },
    stdout: "piped",
  }).spawn();
  const { value: port } = await server.stdout.pipeThrough(new TextDecoderStream()).values().next();
  const url = `http://127.0.0.1:${Number(port)}`;

  const get = async (path) => (await fetch(url + path)).json();
  const open = (page, user) => page.goto(`${url}/?user=${user}`);
  const press = (page, name) => page.getByRole("button", { name }).click();
  const shown = (page) => page.locator("li p").allTextContents();
  async function say(page, text) {
    await page.getByLabel("Message").fill(text);
    await press(page, "Send");
  }

  await step("asks which order, and pays the refund that the tenant's manager has lowered", async (page) => {
    await open(page, "acme-customer");
    await say(page, "I want a refund");
    await press(page, "espresso machine");
    await page.getByText("Refund of $480 for A-200: waiting for a manager").waitFor();

    const manager = await page.context().newPage();
    await open(manager, "birch-manager");
    await manager.getByText("Nothing is waiting.").waitFor();
    await open(manager, "acme-manager");
    await manager.getByLabel("Amount").fill("300");
    await press(manager, "Approve");

    await page.getByText("for the espresso machine.").waitFor();
    const chat = [
      "I want a refund",
      "Which order is it?",
      "espresso machine",
      "Refund of $300 for A-200: paid",
      "I have refunded $300 for the espresso machine.",
    ];
    assert.deepEqual(await shown(page), chat);
    assert.deepEqual((await get("/facts")).databases.acme.map(({ refunded }) => refunded), [0, 300]);
    await page.reload();
    await page.getByText("for the espresso machine.").waitFor();
    assert.deepEqual(await shown(page), chat);
  });

  await step("goes on with an answer after a reload in mid-stream", async (page) => {
    await open(page, "birch-customer");
    await say(page, "What is your <b>policy</b>?");
    await page.getByText("You can send").waitFor();
    await page.reload();
    await page.getByText("You can send").waitFor();
    await get("/go-on");
    await page.getByText(/^You can send anything .* would like a refund\.$/).waitFor();
    const chat = await shown(page);
    assert.deepEqual([chat.length, chat[0]], [2, "What is your <b>policy</b>?"]);
  });

  await step("counts each tenant's model calls, none of which a reload repeated", async (page) => {
    await open(page, "birch-customer");
    await page.getByText("would like a refund.").waitFor();
    const { rows } = (await get("/facts")).usage;
    assert.deepEqual(rows.map(({ key, modelCalls }) => [key, modelCalls]), [["acme", 4], ["birch", 1]]);
  });
});
