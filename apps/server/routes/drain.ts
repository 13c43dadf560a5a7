import { z } from "zod";
import { DRAIN_TIMEOUT_MS } from "../draining.ts";
import { HttpError } from "../errors.ts";
import { json, type Route, route } from "../route.ts";

const DrainRequest = z.strictObject({
  timeout_ms: z.int().min(1).nullish().describe(
    "The time that it has. In the last third it starts no call. Default: 25,000.",
  ),
  concurrency: z.int().min(1).nullish().describe("Runs at once. Default: 10."),
}).meta({ id: "DrainRequest", example: { timeout_ms: 50_000 } });

const Drained = z.object({
  worked: z.int().describe("The runs that it worked on."),
  remaining: z.int().describe("The runs that are due and that no worker has."),
}).meta({ id: "Drained" });

export const DRAIN_ROUTE: Route = route({
  id: "drainQueue",
  method: "post",
  path: "/queue/drain",
  summary: "Work the runs, timers and schedules that are due",
  access: "operator",
  body: DrainRequest,
  optionalBody: true,
  reply: { description: "Nothing is due, or the time is up.", json: Drained },
  async handle({ host: { generation }, caller, body }) {
    if (caller.labels.tenant !== undefined) {
      throw new HttpError(
        403,
        "forbidden",
        "A drain works every tenant's runs, so one tenant cannot start it.",
      );
    }
    return json(
      await generation.drain({
        timeoutMs: body.timeout_ms ?? DRAIN_TIMEOUT_MS,
        concurrency: body.concurrency ?? undefined,
      }),
    );
  },
});
