import type { QueueDepth, QueueStats } from "../../../mod.ts";
import type { Command } from "../command.ts";
import { EXIT } from "../exit.ts";
import { printTable } from "../terminal/table.ts";
import type { Terminal } from "../terminal/terminal.ts";
import { age, counted, grouped } from "../terminal/units.ts";

const command: Command<{ readonly tenant?: string }> = {
  options: { "--tenant <id>": "Only the runs of this tenant" },
  examples: ["troupe queue", "troupe queue --tenant acme --json"],
  async run({ flags: { tenant, json }, terminal, open }) {
    const stats = await (await open({ recordsOnly: true })).queue.stats({ tenant });
    if (json) terminal.printJson(stats);
    else {
      printDepth(terminal, stats);
      printWorkers(terminal, stats);
    }
    return EXIT.ok;
  },
};

export default command;

function printDepth(terminal: Terminal, stats: QueueStats): void {
  const [pending, running, waiting, oldest] = cellsOf(stats);
  terminal.print(
    `${pending} pending${oldest && ` (the oldest for ${oldest})`} · ${running} running · ${waiting} waiting`,
  );
  for (const { provider, waiting } of stats.providers) {
    terminal.print(`Waiting for ${terminal.safe(provider)} to come back: ${counted(waiting, "run")}`);
  }
  if (stats.tenants.every(({ tenant }) => tenant === null)) return;
  terminal.print("");
  printTable(terminal, [
    { title: "TENANT", shrinks: true, paint: terminal.outStyle.bold },
    ...["PENDING", "RUNNING", "WAITING", "OLDEST"].map((title) => ({ title, align: "right" as const })),
  ], stats.tenants.map((each) => [each.tenant ?? "(none)", ...cellsOf(each)]));
}

function cellsOf({ pending, running, waiting, oldestPendingMs }: QueueDepth): string[] {
  return [...[pending, running, waiting].map(grouped), pending ? age(oldestPendingMs) : ""];
}

function printWorkers(terminal: Terminal, { workers }: QueueStats): void {
  terminal.print("");
  if (!workers.length) return terminal.print('No worker is running. Start one with "troupe worker".');
  printTable(
    terminal,
    [
      { title: "WORKER", shrinks: true, paint: terminal.outStyle.bold },
      ...["PID", "SLOTS", "UP"].map((title) => ({ title, align: "right" as const })),
    ],
    workers.map(({ id, host, pid, concurrency, startedAt }) => [
      host ?? id,
      String(pid),
      grouped(concurrency),
      age(Date.now() - Date.parse(startedAt)),
    ]),
  );
}
