import type { Labels } from "../data/state.ts";
import { loadCel, parseExpression } from "./expression.ts";

/** What the condition in `expose` may read. */
export const EXPOSE_NAMES: readonly string[] = ["labels"];

/** Whether a user with these labels may run an agent or a workflow. A condition that fails does not hold. */
export async function isExposed(
  { expose }: { readonly expose?: boolean | string },
  labels: Labels,
): Promise<boolean> {
  if (typeof expose !== "string") return expose === true;
  await loadCel();
  try {
    return parseExpression(expose, EXPOSE_NAMES)({ labels }) === true;
  } catch {
    return false;
  }
}
