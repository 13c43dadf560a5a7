import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { CHECKOUT, filesMatching, read } from "../support/checkout.ts";

export const PAGES = filesMatching(/^(README|SKILL|docs\/.*|examples\/(.*\/)?README)\.md$/);

export function blocksIn(page, language) {
  const blocks = read(page).matchAll(
    new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"),
  );
  return Array.from(
    blocks,
    ([, code], index) => ({
      code,
      name: `${page.replace(/\W/g, "_")}_${index + 1}`,
    }),
  );
}

export const allBlocks = (language) => PAGES.flatMap((page) => blocksIn(page, language));

/** Code must be inside the checkout to import the package by its name. */
export async function scratchInCheckout() {
  await mkdir(join(CHECKOUT, "scratch"), { recursive: true });
  const path = await mkdtemp(join(CHECKOUT, "scratch", "docs-"));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true }) };
}
