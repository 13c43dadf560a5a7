/** Gives a thread `pg`. The npm package has the driver's whole code here: see scripts/embed.ts. */
export const SOURCE: string = `process.getBuiltinModule("node:module")
  .createRequire(${JSON.stringify(import.meta.url)})("pg")`;
