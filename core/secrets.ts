/** Below this length a value is a placeholder, such as `none`, and hiding it would mangle ordinary text. */
const SHORTEST_SECRET = 8;

/** The credentials in use, so that they can be kept out of whatever is recorded or shown. */
export class Secrets {
  #values: string[] = [];

  add(value: string): void {
    if (value.length < SHORTEST_SECRET || this.#values.includes(value)) return;
    // Longest first, as one credential may contain another.
    this.#values = [...this.#values, value].sort((a, b) => b.length - a.length);
  }

  redact(text: string): string {
    return this.#values.reduce((safe, value) => safe.replaceAll(value, "[redacted]"), text);
  }

  /** Returns `value` itself where it holds no credential. */
  redactJson<T>(value: T): T {
    if (!this.#values.length) return value;
    const text = JSON.stringify(value);
    if (!this.#values.some((secret) => text.includes(JSON.stringify(secret).slice(1, -1)))) return value;
    return JSON.parse(text, (_key, member) => typeof member === "string" ? this.redact(member) : member);
  }
}
