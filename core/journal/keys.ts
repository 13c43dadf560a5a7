// A key says where in a run something is, such as `/review#0/writer#1:model#2`.

import { digest } from "../util/digest.ts";

export const SESSION_KEY = ":session#0";

/** Where a run that has come to its end waits for its children. */
export const CHILDREN_KEY = ":children#0";

/** An undo's key is that of its action, and then this. */
export const UNDO_SUFFIX = /:undo#\d+$/;

const STEP_NAME = /\/([^#]+)#/g;

export function pathOf(key: string): string[] {
  return Array.from(key.matchAll(STEP_NAME), (match) => match[1]);
}

/** The key of the step that an effect belongs to. */
export function stepKeyOf(key: string): string {
  return key.replace(/:[^/]*$/, "");
}

/** For a call that a script or an adapter makes, the key of that one's own effect. */
export function outerKeyOf(key: string): string {
  return key.slice(0, key.lastIndexOf(":"));
}

export function isInHandoff(key: string): boolean {
  return /:call#\d+\//.test(key);
}

export function isInside(key: string, outer: string): boolean {
  return key.startsWith(outer) && (key.length === outer.length || "/:".includes(key[outer.length]));
}

export function messageKey(commandId: string): string {
  return `:message#${commandId}`;
}

/** Short and of plain characters, as payment APIs want it. */
export function idempotencyKeyOf(runId: string, key: string): string {
  return `${runId}-${digest(key)}`;
}

/** A user's name for something, as it may stand in a key. */
export function keyPartOf(name: string): string {
  return name.replace(/[^\w-]/g, "_");
}
