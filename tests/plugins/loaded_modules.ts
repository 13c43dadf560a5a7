// Runs an agent of the config in the first argument, and prints the address of every script that V8 compiled.
import { Session } from "node:inspector/promises";
import process from "node:process";
import { createTroupe } from "../../mod.ts";

const [config, agent, message] = process.argv.slice(2);
const troupe = await createTroupe({ config: JSON.parse(config) });
await troupe.run(agent, message).text();
await troupe.close();

const session = new Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) => console.log(params.url));
await session.post("Debugger.enable");
session.disconnect();
