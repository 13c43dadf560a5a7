import { fireIfDue } from "../../../library/queue/schedules.ts";
import { ago, DAY } from "../../support/clock.ts";
import { approveAll } from "../../support/team.ts";
import { type hire, TENANTS } from "./company.ts";

/** 500 runs of 15 users in three tenants, over ten weeks. Every 50th has failed, and one has no price. */
export async function seed(troupe: Awaited<ReturnType<typeof hire>>) {
  const whose = (index: number) => ({
    user: `user${index % 5}`,
    labels: { tenant: TENANTS[index % 3], desk: "north" },
  });
  const run = (name: string, message: string, index: number, rest = {}) =>
    troupe.run(name, message, { ...whose(index), ...rest }).result;
  for (let index = 0; index < 486; index++) {
    const message = `${index % 50 ? "Look" : "Fail"} at order ${index}, which the customer says has not come`;
    // The last 15 are of this instant, so that each user has spent something even on the first of a month.
    await ago(
      Math.max(0, 471 - index) / 7 * DAY,
      () => run("clerk", message, index, index % 20 ? {} : { session: `chat${index}` }),
    );
  }
  await run("intern", "Look", 0);
  await run("clerk", "Stutter", 1, { runId: "stutter" });
  await approveAll(troupe, await run("clerk", "Refund 41", 2, { runId: "undone" }));
  await troupe.undo("undone").result;
  await run("clerk", "Refund 42", 0, { runId: "refund" });
  await run("clerk", "Mail", 1, { runId: "mail" });
  await run("claim", "My kettle", 2, { runId: "claim" });
  await run("fulfil", "", 0, { runId: "fulfil", variables: { order: "A-17" } });
  await run("month_end", "Close May", 1, { runId: "may" });
  for (const index of [0, 1, 3]) await troupe.queue.submit("clerk", "Later", whose(index));

  const [schedule] = await troupe.schedules();
  const submit = (_schedule, runId) =>
    troupe.run("clerk", "Refund 43", { runId, labels: { schedule: schedule.name } }).result;
  for (const time of [Date.now() - 400 * DAY, Date.now()]) await fireIfDue(troupe, schedule, submit, time);
}
