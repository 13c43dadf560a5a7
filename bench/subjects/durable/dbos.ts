import { DBOS, DBOSClient } from "@dbos-inc/dbos-sdk";
import type { Count, Engine } from "../contract.ts";

const APPLICATION = "bench";
const HOUR_SECONDS = 3600;

export async function open(url: string, step: () => number): Promise<Engine> {
  let onWait = (): void => {};
  const add = (): Promise<number> => DBOS.runStep(() => Promise.resolve(step()), { name: "add" });
  const counter = DBOS.registerWorkflow(async ({ steps, waits }: Count): Promise<number> => {
    let sum = 0;
    for (let done = 0; done < steps; done++) sum += await add();
    if (!waits) return sum;
    onWait();
    await DBOS.recv("go", HOUR_SECONDS);
    return sum + await add();
  }, { name: "counter" });

  DBOS.setConfig({
    name: APPLICATION,
    systemDatabaseUrl: url,
    // Otherwise each process would take the runs of the others for its own, and recover them.
    executorID: crypto.randomUUID(),
    enableOTLP: false,
    logLevel: "error",
  });
  await DBOS.launch();

  return {
    run: (id, count) => DBOS.withNextWorkflowID(id, () => counter(count)),
    park: (workflowID, count) =>
      new Promise((resolve, reject) => {
        onWait = resolve;
        DBOS.startWorkflow(counter, { workflowID })(count).catch(reject);
      }),
    resume: async (id) => await (await DBOS.resumeWorkflow(id)).getResult(),
    async queue(workerConcurrency) {
      // By default it looks once a second.
      const { name: queueName } = await DBOS.registerQueue("runs", {
        workerConcurrency,
        minPollingIntervalMs: 10,
      });
      return (workflowID, count) => DBOS.startWorkflow(counter, { workflowID, queueName })(count);
    },
    isBusy: async () => (await DBOS.listWorkflows({ status: ["ENQUEUED", "PENDING"], limit: 1 })).length > 0,
  };
}

export async function openSender(systemDatabaseUrl: string): Promise<(id: string) => Promise<void>> {
  const client = await DBOSClient.create({ systemDatabaseUrl, applicationName: APPLICATION });
  return (id) => client.send(id, true, "go");
}
