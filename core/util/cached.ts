/** Computes once for each object, and keeps the result for as long as the object lives. */
export function cached<Key extends object, Value, Rest extends unknown[]>(
  compute: (key: Key, ...rest: Rest) => Value,
): (key: Key, ...rest: Rest) => Value {
  const values = new WeakMap<Key, Value>();
  return (key, ...rest) => {
    let value = values.get(key);
    if (value === undefined) values.set(key, value = compute(key, ...rest));
    return value;
  };
}
