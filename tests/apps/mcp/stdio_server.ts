import { serveMcpOverStdio } from "../../../apps/mcp/mod.ts";
import { team } from "./team.ts";

await using troupe = await team(Deno.args[0]);
await serveMcpOverStdio(troupe);
