// A program that uses a server and never closes its Troupe. With `stay`, it then waits to be killed.
import { createTroupe } from "../../../mod.ts";
import { scripted } from "../../../testing/mod.ts";
import { rough } from "./support.ts";

const [dir, then] = Deno.args;
const script = scripted([{ calls: [["s__pid"]] }, "done"]);
const troupe = await createTroupe({ dir, mcpServers: { s: rough("launcher") }, plugins: [script] });
console.log(await troupe.run(troupe.agent({ name: "a", model: script.model, tools: ["s"] }), "go").text());
if (then === "stay") setTimeout(() => {}, 60_000);
