import process from "node:process";

/** A tick that a promise asks for comes after all the promises that are due, and before any timer or I/O. */
export function afterPromises(then: () => void): void {
  Promise.resolve().then(() => process.nextTick(then));
}
