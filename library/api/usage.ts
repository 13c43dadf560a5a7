import type { Store, UsageQuery, UsageTotal } from "../../core/contracts/store.ts";
import { ConfigurationError } from "../../core/data/errors.ts";

/** A report on one user must not add up the people who have that id in several tenants. */
export async function usageIn(store: Store, query: UsageQuery): Promise<UsageTotal[]> {
  if (typeof query.userId === "string" && query.by !== "user" && query.by !== "labels.tenant") {
    const people = await store.usage({ ...query, by: "user" });
    if (people.filter(({ tenant }) => tenant !== undefined).length > 1) {
      throw new ConfigurationError(
        `Several tenants have a user "${query.userId}". Give the label tenant too.`,
      );
    }
  }
  return await store.usage(query);
}
