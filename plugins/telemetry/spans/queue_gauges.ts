import type { BatchObservableResult, Meter, ObservableGauge } from "@opentelemetry/api";
import type { Store } from "../../../core/contracts/store.ts";
import type { QueueDepth } from "../../../core/data/queue.ts";
import { queueStats } from "../../../core/engine/queue_stats.ts";

type DepthGauges = Record<keyof QueueDepth, ObservableGauge>;

const EMPTY: QueueDepth = { pending: 0, running: 0, waiting: 0, oldestPendingMs: 0 };

/** Reads the store's queue whenever an SDK collects metrics, until the returned function is called. */
export function observeQueue(meter: Meter, store: Store): () => void {
  const gauges: ObservableGauge[] = [];

  function gauge(name: string, unit: string, description: string): ObservableGauge {
    gauges.push(meter.createObservableGauge(`troupe.queue.${name}`, { unit, description }));
    return gauges.at(-1)!;
  }

  const depthGauges = (prefix: string): DepthGauges => ({
    pending: gauge(`${prefix}pending`, "{run}", "Runs that wait for a worker"),
    running: gauge(`${prefix}running`, "{run}", "Runs that a process has"),
    waiting: gauge(`${prefix}waiting`, "{run}", "Runs that wait for anything else"),
    oldestPendingMs: gauge(`${prefix}oldest_pending_ms`, "ms", "The longest that a run has been pending"),
  });
  const [total, byTenant] = [depthGauges(""), depthGauges("tenant.")];
  const workers = gauge("workers", "{worker}", "Live workers");
  const tenants = gauge("tenants", "{tenant}", "Tenants that have unfinished runs");
  const parked = gauge("parked", "{run}", "Runs that wait out a provider's outage");
  const depthsNow = withZeros(EMPTY);
  const parkedNow = withZeros(0);

  async function observe(result: BatchObservableResult): Promise<void> {
    const stats = await queueStats(store);
    const depths = stats.tenants.flatMap((each) =>
      each.tenant === null ? [] : [[each.tenant, each] as const]
    );
    result.observe(workers, stats.workers.length);
    result.observe(tenants, depths.length);
    const ofTenants = depthsNow(depths);
    for (const field of Object.keys(EMPTY) as (keyof QueueDepth)[]) {
      result.observe(total[field], stats[field]);
      for (const [tenant, depth] of ofTenants) {
        result.observe(byTenant[field], depth[field], { "troupe.tenant": tenant });
      }
    }
    for (const [provider, count] of parkedNow(stats.providers.map((each) => [each.provider, each.waiting]))) {
      result.observe(parked, count, { "troupe.provider": provider });
    }
  }

  meter.addBatchObservableCallback(observe, gauges);
  return () => meter.removeBatchObservableCallback(observe, gauges);
}

/** Adds a zero for each name that an earlier call had, as an SDK goes on exporting a series' last value. */
function withZeros<Value>(
  zero: Value,
): (values: readonly (readonly [string, Value])[]) => Map<string, Value> {
  const zeros = new Map<string, Value>();
  return (values) => {
    for (const [name] of values) zeros.set(name, zero);
    return new Map([...zeros, ...values]);
  };
}
