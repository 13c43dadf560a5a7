/** The tenant of a run, or of whatever else has labels. It is part of who a user is. */
export function tenantOf({ labels }: { readonly labels?: Readonly<Record<string, string>> }): string | null {
  return labels?.tenant ?? null;
}
