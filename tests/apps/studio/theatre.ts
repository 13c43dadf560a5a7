import type { Page } from "playwright-core";
import { serve, type ServeOptions } from "../../../apps/server/mod.ts";
import type { Script } from "../../../testing/mod.ts";
import { afterTool, probe, says, teamWith, who } from "../../support/team.ts";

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
  await page.getByLabel("Message").fill(message);
  await page.getByRole("button", { name: "Send" }).click();
}

export const press = (page: Page, name: string) => page.getByRole("button", { name, exact: true }).click();

/** Waits until the chart shows a step so, as in `writer: running`. */
export const lit = (page: Page, label: string) => page.getByLabel(label, { exact: true }).waitFor();
