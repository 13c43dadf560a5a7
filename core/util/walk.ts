export interface Walk<T> {
  /** Each node after all that it leads to, cycles aside. */
  readonly order: T[];
  /** Cycles that share no node. In each, the last node leads back to the first. */
  readonly cycles: T[][];
}

/** A depth-first walk with its own stack, as a chain of 10,000 nodes would overflow the real one. */
export function walk<T>(roots: Iterable<T>, next: (node: T) => Iterable<T>): Walk<T> {
  const order: T[] = [];
  const cycles: T[][] = [];
  const stack: { node: T; rest: Iterator<T> }[] = [];
  /** A node's place on the stack, or -1 once it is finished. */
  const depths = new Map<T, number>();
  /** The stack below this depth leads into a cycle that is already listed. */
  let listed = 0;
  const enter = (node: T): void => {
    depths.set(node, stack.length);
    stack.push({ node, rest: next(node)[Symbol.iterator]() });
  };
  for (const root of roots) {
    if (!depths.has(root)) enter(root);
    while (stack.length) {
      const { node, rest } = stack.at(-1)!;
      const { done, value } = rest.next();
      if (done) {
        stack.pop();
        depths.set(node, -1);
        order.push(node);
        listed = Math.min(listed, stack.length);
      } else if (!depths.has(value)) enter(value);
      else if (depths.get(value)! >= listed) {
        cycles.push(stack.slice(depths.get(value)).map((frame) => frame.node));
        listed = stack.length;
      }
    }
  }
  return { order, cycles };
}

const LONGEST_TRAIL = 24;

/** Writes `a → b → c`, without the middle of a very long one. */
export function trail(names: readonly string[]): string {
  const half = LONGEST_TRAIL / 2;
  const shown = names.length > LONGEST_TRAIL ? [...names.slice(0, half), "…", ...names.slice(-half)] : names;
  return shown.join(" → ");
}

/** Adds `value` to the list under `key`. */
export function append<K, V>(lists: Map<K, V[]>, key: K, value: V): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}
