/** Narrows a list or a report to one user. */
export interface UserFilter {
  /** Only what is this user's, or with null what is no user's. */
  readonly user?: string | null;
}

/** A query as stores take it. */
export function withUserId<Query extends UserFilter>(
  { user, ...query }: Query,
): Omit<Query, "user"> & { readonly userId?: string | null } {
  return { ...query, userId: user };
}
