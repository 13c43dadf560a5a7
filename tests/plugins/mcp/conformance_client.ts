// The client that the conformance suite starts: an agent that calls each tool of the server at the given address.
import { team } from "./support.ts";

await using t = await team({ s: { url: Deno.args.at(-1) } });
for (const name of await t.offered()) {
  const answer = await t.call(name, { a: 2, b: 3 });
  if (answer.startsWith("Error")) throw new Error(answer);
}
