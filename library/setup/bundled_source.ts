/** Only the npm package holds its threads' code, and its build sets this to false: see scripts/embed.ts. */
export const IS_BUNDLED_SOURCE: boolean = !String(import.meta.url).endsWith("/bundled_source.ts");
