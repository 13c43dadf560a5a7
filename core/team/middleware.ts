type Layer<Call, Result> = (call: Call, next: (call: Call) => Promise<Result>) => Promise<Result>;

/** Passes a call through each layer that there is, the first outermost, and then to `handle`. */
export function through<Call, Result>(
  layers: readonly (Layer<Call, Result> | undefined)[],
  call: Call,
  handle: (call: Call) => Promise<Result>,
): Promise<Result> {
  if (!layers.length) return handle(call);
  const chain = layers.reduceRight<typeof handle>(
    (next, layer) => layer ? (each) => layer(each, next) : next,
    handle,
  );
  return chain(call);
}
