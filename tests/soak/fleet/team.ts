// The shop, as the workers and their operator all open it.
import { fileURLToPath } from "node:url";
import { createTroupe, type TroupeOptions } from "../../../mod.ts";

export interface Site extends Pick<TroupeOptions, "leaseMs"> {
  /** The ledger's folder. */
  dir: string;
  store: string;
}

export function openShop({ dir, ...site }: Site, options: TroupeOptions = {}) {
  return createTroupe({
    config: fileURLToPath(new URL("../agents.yaml", import.meta.url)),
    // A slow model keeps the workers inside runs, at no cost in CPU.
    env: { SHOP_DIR: dir, SHOP_THINK_MS: "80" },
    ...site,
    ...options,
  });
}
