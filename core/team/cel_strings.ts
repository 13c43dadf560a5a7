// cel-js gives CEL's string methods the rules of JavaScript: its regular expressions, its letter case, and
// positions in UTF-16 units. These follow CEL instead. cel-js lets none be replaced, so calls are renamed.
import type { ASTNode, Environment } from "@marcbachmann/cel-js";
import type { RE2JS } from "re2js";

const PREFIX = "cel__";
const REPLACED = ["matches", "lowerAscii", "upperAscii", "substring", "indexOf", "lastIndexOf", "split"];

export function registerStringMethods(environment: Environment, re2: typeof RE2JS): void {
  const matches = (text: string, pattern: string): boolean => re2.compile(pattern).test(text);
  const methods = {
    "matches(string): bool": matches,
    "lowerAscii(): string": (text: string) => text.replace(/[A-Z]+/g, (run) => run.toLowerCase()),
    "upperAscii(): string": (text: string) => text.replace(/[a-z]+/g, (run) => run.toUpperCase()),
    "substring(int): string": substring,
    "substring(int, int): string": substring,
    "indexOf(string): int": indexOf,
    "indexOf(string, int): int": indexOf,
    "lastIndexOf(string): int": lastIndexOf,
    "lastIndexOf(string, int): int": lastIndexOf,
    "split(string): list<string>": split,
    "split(string, int): list<string>": split,
  };
  for (const [signature, method] of Object.entries(methods)) {
    environment.registerFunction(`string.${PREFIX}${signature}`, method);
  }
  environment.registerFunction(`${PREFIX}matches(string, string): bool`, matches);
}

/** Points an expression's calls at the methods above. It throws for a written pattern that is not RE2. */
export function useStringMethods(tree: unknown, re2: typeof RE2JS): void {
  if (Array.isArray(tree)) return tree.forEach((branch) => useStringMethods(branch, re2));
  const node = tree as ASTNode | null;
  if (!node?.op) return;
  useStringMethods(node.args, re2);
  if ((node.op !== "call" && node.op !== "rcall") || !REPLACED.includes(node.args[0])) return;
  const last = (node.op === "call" ? node.args[1] : node.args[2]).at(-1);
  if (node.args[0] === "matches" && last?.op === "value") re2.compile(String(last.args));
  node.args[0] = PREFIX + node.args[0];
}

/** An error's message, with the methods' names as the user wrote them. */
export function withWrittenNames(message: string): string {
  return message.replaceAll(PREFIX, "");
}

function substring(text: string, start: bigint, end?: bigint): string {
  const [from, to] = [offsetOf(text, start), end === undefined ? text.length : offsetOf(text, end)];
  if (from > to) throw new RangeError(`A substring cannot start at ${start} and end at ${end}.`);
  return text.slice(from, to);
}

function indexOf(text: string, part: string, from = 0n): bigint {
  return positionOf(text, text.indexOf(part, offsetOf(text, from)));
}

function lastIndexOf(text: string, part: string, from?: bigint): bigint {
  return positionOf(text, text.lastIndexOf(part, from === undefined ? text.length : offsetOf(text, from)));
}

function split(text: string, separator: string, most = -1n): string[] {
  const parts = separator ? text.split(separator) : [...text];
  if (most < 0 || most >= parts.length) return parts;
  const whole = Number(most) - 1;
  return most ? [...parts.slice(0, whole), parts.slice(whole).join(separator)] : [];
}

/** Where JavaScript has the code point at a position. */
function offsetOf(text: string, position: bigint): number {
  const points = [...text];
  if (position < 0 || position > points.length) throw new RangeError(`Index out of range: ${position}`);
  return points.slice(0, Number(position)).join("").length;
}

function positionOf(text: string, offset: number): bigint {
  return offset < 0 ? -1n : BigInt([...text.slice(0, offset)].length);
}
