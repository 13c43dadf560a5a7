// One process's life: it finishes what the last left, and takes new orders until it is killed.
// It prints each recorded event that it hears. With `last`, it takes no new order.
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { createTroupe } from "../../mod.ts";
import { ledgerIn } from "./ledger.ts";

const [dir, last] = process.argv.slice(2);
const ledger = ledgerIn(dir);
console.log("opening");
await using troupe = await createTroupe({
  config: fileURLToPath(new URL("agents.yaml", import.meta.url)),
  store: join(dir, "troupe.db"),
  env: { SHOP_DIR: dir },
  leaseMs: 200,
});

const onEvent = ({ runId, seq }: { runId: string; seq?: number }) => seq && console.log(runId, seq);

async function serve(session: string) {
  for (let turn = 1;; turn++) {
    const order = `${session}-${turn}`;
    const known = await troupe.store.get(order);
    if (known?.status === "completed") continue;
    if (!known && last) return;
    const run = known ? troupe.resume(order, { onEvent }) : troupe.run("order", order, {
      runId: order,
      session,
      variables: { order },
      onEvent,
    });
    await run.accepted;
    if (!known) ledger.note(order, "accepted");
    let result = await run.result;
    while (result.status === "waiting") {
      result = await troupe.answer(
        order,
        ledger.decide(order, result.waiting[0]),
        { onEvent },
      ).result;
    }
    if (result.status !== "completed") {
      throw new Error(`${order} is ${result.status}: ${result.error?.message}`);
    }
  }
}

await Promise.all(["ann", "bob"].map(serve));
