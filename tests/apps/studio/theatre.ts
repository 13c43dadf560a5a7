import type { Locator, Page } from "playwright-core";
import { serve, type ServeOptions } from "../../../apps/server/mod.ts";
import type { TroupeOptions } from "../../../mod.ts";
import type { Script } from "../../../testing/mod.ts";
import { afterTool, lastText, probe, says, teamWith, who } from "../../support/team.ts";

export const PIXEL =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export const POST = { channel: "news", title: "Out now" };

/** The publisher asks to publish, and the others say that they spoke. */
export const script = (request) =>
  who(request) === "publisher" && !afterTool(request)
    ? { calls: [["publish", POST] as const] }
    : says(request);

/** A server whose workflow `release` is a writer and then a publisher, whose tool needs approval. */
export async function startTheatre(play: Script = script, options: ServeOptions = {}, result = "published") {
  const troupe = await teamWith(play);
  const publish = probe("publish", { parameters: { type: "object" }, run: () => result });
  troupe.member("writer");
  troupe.member("publisher", { tools: [publish], approval: ["publish"] });
  troupe.sequential("release", ["writer", "publisher"]);
  const server = await serve(() => Promise.resolve(troupe), { port: 0, graceMs: 0, ...options });
  return { ...server, troupe, publish };
}

export async function say(page: Page, message: string) {
  await page.getByLabel("Message", { exact: true }).fill(message);
  await page.getByRole("button", { name: "Send", exact: true }).click();
}

export const press = (page: Page | Locator, name: string) =>
  page.getByRole("button", { name, exact: true }).click();

/** Waits until the chart shows a step so, as in `writer: running`. */
export const lit = (page: Page, label: string) => page.getByLabel(label, { exact: true }).waitFor();

/** A server for a team of the test's own. `open` goes to an address after `#/`. */
export async function startTeam(
  page: Page,
  play: Script,
  team: TroupeOptions = {},
  options: ServeOptions = {},
) {
  const troupe = await teamWith(play, team);
  const server = await serve(() => Promise.resolve(troupe), { port: 0, graceMs: 0, ...options });
  const open = (address: string, tab = page) => tab.goto(`${server.url}/studio#/${address}`);
  return { ...server, troupe, open };
}

/** The same with a `clerk`, who pays the orders that the message names once a person approves. */
export async function startShop(page: Page, tool = {}, options: ServeOptions = {}, team: TroupeOptions = {}) {
  const shop = await startTeam(
    page,
    (request) => {
      if (afterTool(request)) return "Done.";
      return { calls: lastText(request).split(" ").map((order) => ["pay", { order }] as const) };
    },
    team,
    options,
  );
  const pay = probe("pay", { parameters: { type: "object" }, run: ({ order }) => `paid ${order}`, ...tool });
  shop.troupe.member("clerk", { tools: [pay], approval: ["pay"] });
  const ask = (orders: string, rest = {}) => shop.troupe.run("clerk", orders, rest).result;
  return { ...shop, ask, paid: () => pay.calls.map(({ args }) => args.order) };
}

export const stateIs = (page: Page, state: string) => page.getByRole("status").getByText(state).waitFor();

export const cardFor = (page: Page, text: string) =>
  page.locator(".approval").filter({ has: page.getByText(text, { exact: true }) });

/** The rows of the timeline, each as its name and its status. */
export const rowsOf = (page: Page) =>
  page.locator(".timeline li").evaluateAll((rows) =>
    rows.map((row) => `${row.querySelector(".name")!.textContent} ${row.getAttribute("data-status")}`)
  );

export const openRow = (page: Page, name: RegExp) =>
  page.locator(".timeline").getByRole("button", { name }).last().click();

export async function middleOf(control: Locator): Promise<[number, number]> {
  const { x, y, width, height } = (await control.boundingBox())!;
  return [x + width / 2, y + height / 2];
}

/** Whether an element is wholly inside the box that scrolls it. */
export async function isWithin(inner: Locator, outer: Locator) {
  const [a, b] = [(await inner.boundingBox())!, (await outer.boundingBox())!];
  return a.y >= b.y - 1 && a.y + a.height <= b.y + b.height + 1 && a.x >= b.x - 1 &&
    a.x + a.width <= b.x + b.width + 1;
}

/** Waits until the page has drawn what it holds, and reacted to the new sizes. */
export const settle = (page: Page) =>
  page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");

/** The cells of a table's body, row by row. */
export const cellsOf = (table: Locator) =>
  table.locator("tbody tr").evaluateAll((rows) =>
    rows.map((row) => Array.from(row.children, (cell: { textContent: string }) => cell.textContent))
  );

/** The server carries each request out, and the page hears nothing of it, until the result is disposed of. */
export async function loseReplies(page: Page, path: string) {
  const lost = { count: 0, [Symbol.asyncDispose]: () => page.unroute(path) };
  await page.route(path, async (route) => {
    if (route.request().method() !== "POST") return await route.fallback();
    await route.fetch();
    lost.count++;
    await route.abort("connectionreset").catch(() => {});
  });
  return lost;
}
