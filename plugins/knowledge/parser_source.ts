/** Starts the thread that parses. The npm package has that thread's whole code here: see scripts/embed.ts. */
export const SOURCE: string = `import(${JSON.stringify(import.meta.resolve("./parser_thread.ts"))})`;
