import type { JsonObject } from "../util/json.ts";

/** With fewer variables than this, a copy costs less than putting it off. */
const MANY = 100;

/** Many variables, as changes to earlier ones. They are put together only once read, so a step that sets one copies none. */
export class LazyVariables {
  #earlier: LazyVariables | JsonObject | undefined;
  #values: JsonObject;

  constructor(earlier: LazyVariables | JsonObject, changes: JsonObject) {
    this.#earlier = earlier;
    this.#values = changes;
  }

  get whole(): JsonObject {
    if (!this.#earlier) return this.#values;
    const layers = [this.#values];
    let layer: LazyVariables | JsonObject | undefined = this.#earlier;
    for (; layer instanceof LazyVariables; layer = layer.#earlier) layers.push(layer.#values);
    this.#earlier = undefined;
    const base = layer ?? layers.pop();
    const changes = Object.fromEntries(layers.reverse().flatMap((each) => Object.entries(each)));
    return this.#values = Object.freeze({ ...base, ...changes });
  }
}

export function withChanges(
  earlier: LazyVariables | JsonObject,
  changes: JsonObject,
): LazyVariables | JsonObject {
  const isMany = earlier instanceof LazyVariables || Object.keys(earlier).length >= MANY;
  return isMany ? new LazyVariables(earlier, changes) : { ...earlier, ...changes };
}
