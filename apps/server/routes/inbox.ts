import { z } from "zod";
import type { RunFilter, RunInfo } from "../../../mod.ts";
import type { InboxItem } from "../../inbox.ts";
import { answerableBy, readableBy, viewOfRun } from "../access/rules.ts";
import { json, type Route, route, type Visit } from "../route.ts";
import { Labels } from "../schemas/common.ts";
import { Run, Wait } from "../schemas/replies.ts";
import { listFor } from "./runs.ts";

/** Where the waits for a person can be. The store learns of a run's waits only once its process leaves it. */
const PLACES: readonly RunFilter[] = [{ status: "running" }, { needsPerson: true }];

const Identity = z.object({
  user_id: z.string().nullable(),
  labels: Labels,
  can_approve: z.boolean(),
  operator: z.boolean(),
}).meta({ id: "Identity" });

const Inbox = z.object({
  items: z.array(z.object({
    run: Run.pick({ run_id: true, name: true, status: true, user_id: true, labels: true, message: true })
      .extend({ updated_at: z.string() }),
    wait: Wait.optional().describe(
      "Left out for a run whose process has died, and that no worker takes over.",
    ),
  })),
}).meta({ id: "Inbox" });

export const INBOX_ROUTES: readonly Route[] = [
  route({
    id: "getIdentity",
    method: "get",
    path: "/me",
    summary: "Tell whom the server takes the caller for",
    access: "user",
    reply: { description: "Their id, labels and roles.", json: Identity },
    handle: ({ caller }) => json({ ...caller, userId: caller.userId ?? null }),
  }),
  route({
    id: "getInbox",
    method: "get",
    path: "/inbox",
    summary: "List the waits that the caller may answer, oldest first",
    access: "user",
    reply: {
      description:
        "An operator gets every approval, question and call in doubt, those of runs that have stopped too.",
      json: Inbox,
    },
    handle: async (visit) => json({ items: await inboxOf(visit) }),
  }),
];

async function inboxOf(visit: Visit): Promise<InboxItem[]> {
  const readable = readableBy(visit.caller, {});
  const lists = await Promise.all(
    PLACES.map((query) => listFor(visit, { ...query, ...readable }, Infinity)),
  );
  // A run that moved on meanwhile is in two lists.
  const runs = new Map(lists.flat().reverse().map((run) => [run.runId, run]));
  const items = await Promise.all(Array.from(runs.values(), (run) => itemsOf(visit, run)));
  const timeOf = ({ run, wait }: InboxItem): string => wait?.requestedAt ?? run.updatedAt;
  return items.flat().sort((a, b) => timeOf(a).localeCompare(timeOf(b)));
}

async function itemsOf(visit: Visit, whole: RunInfo): Promise<InboxItem[]> {
  const { operator } = visit.caller;
  const { runId, name, status, userId, labels, message, updatedAt, waiting } = viewOfRun(visit, whole).run(
    whole,
  );
  const run = { runId, name, status, userId, labels, message, updatedAt };
  if (operator && whole.interrupted && !whole.background && !waiting.length) return [{ run }];
  const mayAnswer = await answerableBy(visit, whole);
  return waiting.filter((_, index) => mayAnswer(whole.waiting[index])).map((wait) => ({
    run,
    wait,
  }));
}
