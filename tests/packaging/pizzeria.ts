// Does what the README of examples/nextjs says, in Chromium.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { launchBrowser } from "../support/browser.ts";

/** The example's timer. */
const OVEN_MS = 5000;

export async function usePizzeria(start, apiKey) {
  await using browser = await launchBrowser();
  const page = await browser.newPage();
  page.setDefaultTimeout(60_000);
  let server = await start();
  const { url } = server;

  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  const sees = (text) => page.getByText(text).waitFor();
  const shown = () => page.locator("article").allInnerTexts();
  /** The page asks for the chat's stream once it takes input, and again once its run waits on the timer. */
  const opening = (open) => Promise.all([page.waitForRequest(/\/stream\?/), open()]);
  async function logIn(name) {
    await page.getByLabel("Name").fill(name);
    await opening(() => press("Log in"));
  }
  async function say(text) {
    await page.getByLabel("Message").fill(text);
    await press("Send");
  }
  async function restart() {
    await server[Symbol.asyncDispose]();
    server = await start(new URL(url).port);
    await opening(() => page.reload());
  }
  const operator = { headers: { authorization: `Bearer ${apiKey}` } };
  const latestRun = async () => (await (await fetch(`${url}/api/runs`, operator)).json()).runs[0];

  try {
    await page.goto(url);
    assert.equal((await page.request.get(`${url}/api/ui/waiter/table`)).status(), 401);
    await logIn("ann");

    await say("What is good?");
    await sees("May I suggest the margherita?");
    await press("Regenerate");
    await sees("May I suggest the marinara?");

    await say("A funghi, please");
    await sees("Pay for one funghi?");
    await restart();
    assert.deepEqual((await shown()).slice(0, 3), [
      "What is good?",
      "May I suggest the marinara?",
      "A funghi, please",
    ]);
    await opening(() => press("Pay"));
    await sees("It is in the oven.");

    await restart();
    await setTimeout(OVEN_MS);
    assert.equal((await latestRun()).status, "waiting", "Only a drain may fire the timer.");
    const drained = await fetch(`${url}/api/queue/drain`, { ...operator, method: "POST" });
    assert.deepEqual(await drained.json(), { worked: 1, remaining: 0 });
    await sees("Your funghi is ready.");

    await press("Log out");
    await logIn("bob");
    assert.deepEqual(await shown(), []);
  } finally {
    await server[Symbol.asyncDispose]();
  }
}
