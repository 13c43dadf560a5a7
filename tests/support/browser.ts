import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import process from "node:process";
import type { BrowserContextOptions, Page } from "playwright-core";

/** The headless shell comes first: it draws no window around each page, which halves the cost of a step. */
const NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"];

const executablePath = process.env.CHROMIUM_PATH ?? NAMES
  .flatMap((name) => process.env.PATH?.split(delimiter).map((folder) => join(folder, name)) ?? [])
  .find((path) => existsSync(path));

/** Whether to run the tests that need Chromium. In CI they always run, and fail without it. */
export const hasBrowser = executablePath !== undefined || Boolean(process.env.CI);
if (!hasBrowser) console.log("Chromium is not installed, so the tests that need it are skipped.");

export async function launchBrowser() {
  if (!executablePath) throw new Error("Chromium is not on PATH, and in CI its tests may not be skipped.");
  const { chromium } = await import("playwright-core");
  return await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-software-rasterizer"] });
}

export type Step = (
  name: string,
  fn: (page: Page) => Promise<void>,
  options?: BrowserContextOptions,
) => Promise<unknown>;

/**
 * A test whose steps share one Chromium, and each get a fresh page. A step fails if its page throws, breaks its
 * Content-Security-Policy, opens an alert, or asks for anything beyond loopback.
 */
export function browserTest(name: string, fn: (step: Step) => Promise<void>) {
  Deno.test(name, { ignore: !hasBrowser, sanitizeOps: false, sanitizeResources: false }, async (t) => {
    await using browser = await launchBrowser();
    await fn((name, step, options) =>
      t.step(name, async () => {
        await using context = await browser.newContext({
          viewport: { width: 1360, height: 850 },
          // With no graphics card, a spinner keeps the processor busy for as long as a step waits.
          reducedMotion: "reduce",
          ...options,
        });
        const faults: string[] = [];
        await context.route(({ hostname }) => hostname !== "127.0.0.1", (route) => {
          faults.push(`It asked for ${route.request().url()}`);
          return route.abort();
        });
        const page = await context.newPage();
        page.setDefaultTimeout(60_000);
        page.on("pageerror", (error) => faults.push(String(error.stack)));
        page.on("dialog", (dialog) => (faults.push(`It opened "${dialog.message()}"`), dialog.dismiss()));
        page.on("console", (message) => {
          if (/Content.Security.Policy|Trusted/i.test(message.text())) faults.push(message.text());
        });
        try {
          await step(page);
        } finally {
          assert.deepEqual(faults, []);
        }
      })
    );
  });
}
