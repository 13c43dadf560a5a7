// A Cloudflare Worker, as docs/hosts.md shows one.
import { createTroupe } from "@troupe/agents";
import { createHandler } from "@troupe/agents/server";

const stall = {
  name: "stall",
  description: "Never ends.",
  readOnly: true,
  timeoutMs: 100,
  run: () => new Promise(() => {}),
};

export default {
  async fetch(request, env, context) {
    const troupe = await createTroupe({ store: env.STORE, providers: { vendor: { baseUrl: env.VENDOR } } });
    troupe.sequential("team", [
      troupe.agent({ name: "clerk", model: "vendor/model", tools: ["calculator", stall, "ask_user"] }),
      troupe.agent({ name: "editor", model: "vendor/model" }),
    ]);
    return await createHandler(troupe, { waitUntil: (work) => context.waitUntil(work) })(request);
  },
};
