import { ConfigurationError } from "../data/errors.ts";
import { suggest } from "../util/suggest.ts";

/** How a registry treats what it holds. */
export interface RegistryOptions<T> {
  /** Whether `OpenAI` finds `openai`. */
  readonly ignoreCase?: boolean;
  /** Checks or wraps an item on its way in. */
  readonly admit?: (item: T) => T;
  /** Called after each change. */
  readonly onChange?: () => void;
}

/** Things of one kind, by name. */
export class Registry<T extends { readonly name: string }> {
  readonly #items = new Map<string, T>();
  readonly #defaults = new Set<string>();
  readonly #kind: string;
  readonly #options: RegistryOptions<T>;

  /** `kind` names the items in errors. */
  constructor(kind: string, options: RegistryOptions<T> = {}) {
    this.#kind = kind;
    this.#options = options;
  }

  /** Adds an item. A name that is taken is an error. */
  register(item: T): void {
    if (typeof item?.name !== "string" || !item.name) {
      throw new ConfigurationError(`Cannot register the ${this.#kind}: it has no name.`);
    }
    if (this.has(item.name) && !this.#defaults.delete(this.#key(item.name))) {
      throw new ConfigurationError(`Cannot register the ${this.#kind} "${item.name}": the name is taken.`);
    }
    this.#items.set(this.#key(item.name), this.#options.admit?.(item) ?? item);
    this.#options.onChange?.();
  }

  /** Adds an item that gives way to any other of its name, registered before or after. */
  registerDefault(item: T): void {
    if (this.has(item.name)) return;
    this.register(item);
    this.#defaults.add(this.#key(item.name));
  }

  /** Whether the name is that of an item which gives way. */
  isDefault(name: string): boolean {
    return this.#defaults.has(this.#key(name));
  }

  /** The item with this name. An unknown name is an error. */
  get(name: string): T {
    const item = this.#items.get(this.#key(name));
    if (item) return item;
    throw new ConfigurationError(`There is no ${this.#kind} "${name}".${suggest(name, this.#items.keys())}`);
  }

  /** Whether the name is taken. */
  has(name: string): boolean {
    return this.#items.has(this.#key(name));
  }

  /** Every item, in the order of registration. */
  list(): T[] {
    return [...this.#items.values()];
  }

  /** Removes an item, and says whether there was one. */
  unregister(name: string): boolean {
    this.#defaults.delete(this.#key(name));
    const removed = this.#items.delete(this.#key(name));
    this.#options.onChange?.();
    return removed;
  }

  /** Removes every item. */
  clear(): void {
    this.#items.clear();
    this.#defaults.clear();
    this.#options.onChange?.();
  }

  #key(name: string): string {
    return this.#options.ignoreCase ? name.toLowerCase() : name;
  }
}
