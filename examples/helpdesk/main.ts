import process from "node:process";
import { serve } from "@hono/node-server";
import { createApp } from "./app.ts";
import { createTeam } from "./team.ts";

const troupe = await createTeam({ store: ".troupe/helpdesk.db" });
const { fetch } = createApp(troupe, "web/dist");
serve({ fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 8000) }, ({ port }) => {
  console.log(`The helpdesk is at http://127.0.0.1:${port}`);
});
