import { ConfigurationError } from "../../core/data/errors.ts";

/** Narrows a list or a report to one user. */
export interface UserFilter {
  /** Only what is this user's, or with null what is no user's. */
  readonly user?: string | null;
}

/** A query as stores take it. */
export function withUserId<Query extends UserFilter>(
  { user, ...query }: Query,
): Omit<Query, "user"> & { readonly userId?: string | null } {
  // Records have `userId`, so the slip is easy, and ignoring it would show one user another's.
  if ("userId" in query) throw new ConfigurationError(`There is no filter "userId". Did you mean "user"?`);
  return { ...query, userId: user };
}
