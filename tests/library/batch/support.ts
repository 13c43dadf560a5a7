import { readFileSync, writeFileSync } from "node:fs";
import { scripted } from "../../../testing/mod.ts";
import { lastText, teamWith, tempFolder } from "../../support/team.ts";

export const linesIn = (text: string) => text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
export const itemsOf = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ id: `i${index}`, message: `m${index}` }));
export const shout = (request) => lastText(request).toUpperCase();

/** A dollar for each token of output. The agent may write 10, and a script writes 5 unless it says otherwise. */
export const PRICED = { id: "priced/model", maxTokens: 10 };

/** A team with the agent `clerk`, and a folder for its batch. */
export async function desk(script = shout as Parameters<typeof teamWith>[0], options = {}, agent = {}) {
  const folder = await tempFolder();
  const priced = scripted(script, "priced");
  const describe = () => Promise.resolve({ cost: ({ outputTokens }) => outputTokens });
  const plugin = { name: "priced", providers: [{ ...priced.providers![0], describe }] };
  const troupe = await teamWith(script, { plugins: [plugin], dir: folder.path, ...options });
  troupe.member("clerk", { model: PRICED, ...agent });
  const out = folder.file("out.jsonl");
  return {
    troupe,
    folder,
    out,
    requests: priced.requests,
    batch: (input, rest = {}) => troupe.batch("clerk", input, { out, ...rest }),
    lines: () => linesIn(readFileSync(out, "utf8")),
    column: (name: string) => linesIn(readFileSync(out, "utf8")).map((line) => line[name]),
    file(name: string, content: string | Uint8Array) {
      writeFileSync(folder.file(name), content);
      return folder.file(name);
    },
    async [Symbol.asyncDispose]() {
      await troupe.close();
      await folder[Symbol.asyncDispose]();
    },
  };
}
