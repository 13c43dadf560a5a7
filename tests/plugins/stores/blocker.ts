// Holds a run under a short lease, and blocks its thread. Arguments: a store's location, and how the run is held.
import process from "node:process";
import { LeaseRenewer } from "../../../library/driver/lease_renewer.ts";
import { openStore } from "../../../plugins/stores/mod.ts";

const LEASE_MS = 3000;
const [location, how] = process.argv.slice(2);
const store = await openStore(location);
const lease = { runId: `"${how}"`, owner: "blocker" };
const run = {
  id: lease.runId,
  name: "clerk",
  userId: null,
  sessionId: null,
  createdAt: new Date().toISOString(),
};
await store.create(run, [], { ...lease, ttlMs: LEASE_MS });

function block() {
  console.log("blocking");
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
}

const renewer = new LeaseRenewer(store, LEASE_MS);
if (how === "stuck") store.coordinator.keep(lease, LEASE_MS, LEASE_MS);
else renewer.add({ lease, background: how === "background", readLetters() {}, lose() {} });
if (how === "announced") renewer.expectBlocking();
if (how === "held for a beat") await new Promise((resolve) => setTimeout(resolve, LEASE_MS / 3));
if (how === "closed") {
  store.coordinator.keep(lease, LEASE_MS, LEASE_MS);
  renewer.remove(renewer.list()[0]);
  await store.close();
  await new Promise((resolve) => setTimeout(resolve, 1000));
} else block();
