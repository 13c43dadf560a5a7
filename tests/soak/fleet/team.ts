// The shop, as the workers and their operator all open it.
import { fileURLToPath } from "node:url";
import { createTroupe, type SubmitOptions, type TroupeOptions } from "../../../mod.ts";

export interface Site extends Pick<TroupeOptions, "leaseMs"> {
  /** The ledger's folder. */
  dir: string;
  store: string;
}

export function openShop({ dir, ...site }: Site, options: TroupeOptions = {}) {
  return createTroupe({
    config: fileURLToPath(new URL("../agents.yaml", import.meta.url)),
    // A slow model keeps the workers inside runs, at no cost in CPU.
    env: { SHOP_DIR: dir, SHOP_THINK_MS: "250" },
    encryptionKeys: [btoa("k".repeat(32))],
    concurrency: [{ per: "labels.tenant", max: 6 }],
    providers: { scripted: { maxConcurrency: 48, requestsPerMinute: 6000 }, flaky: { maxRetries: 0 } },
    ...site,
    ...options,
  });
}

/** One tenant has half of the orders. Each two that follow one another share a tenant and a shelf. */
export function orderAt(index: number): [name: string, order: string, options: SubmitOptions] {
  const pair = Math.floor(index / 2);
  const tenant = ["acme", "bolt", "acme", "cogs"][pair % 4];
  const order = `${tenant}-${pair}-${index}`;
  const options = { labels: { tenant }, user: "ann", session: order, priority: index % 3 - 1 };
  return [index % 4 ? "delivered_order" : "mailed_order", order, options];
}
