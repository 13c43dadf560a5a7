// These are source text because they run inside QuickJS, before the script. Only text crosses to the host.

/** A Date that stands still at `now`, and whose local time is UTC on every machine. */
const CLOCK = String.raw`(now) => {
  const Real = Date;
  const { prototype } = Real;
  const ZONED = /^\d{4}(-\d\d){0,2}$|\d\s*(Z|GMT|UTC?|[ECMP][SD]T)\b|:\d\d(\.\d+)?\s*[+-]\d\d/i;
  function parse(value) {
    const text = String(value).trim();
    return Real.parse(ZONED.test(text) ? text : text + (/\dT\d/.test(text) ? "Z" : " UTC"));
  }
  function timeOf(args) {
    if (args.length === 0) return now;
    if (args.length > 1) return Real.UTC(...args);
    return typeof args[0] === "string" ? parse(args[0]) : args[0];
  }
  globalThis.Date = prototype.constructor = function Date(...args) {
    return new.target ? Reflect.construct(Real, [timeOf(args)], new.target) : new Real(now).toString();
  };
  Object.assign(Date, { prototype, parse, UTC: Real.UTC, now: () => now });
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (/^[gs]etUTC/.test(name)) prototype[name.replace("UTC", "")] = prototype[name];
  }
  prototype.getTimezoneOffset = () => 0;
  prototype.toString = prototype.toLocaleString = prototype.toUTCString;
  prototype.toDateString = prototype.toLocaleDateString = function () {
    return this.toUTCString().slice(0, 16);
  };
  prototype.toTimeString = prototype.toLocaleTimeString = function () {
    return this.toUTCString().slice(17);
  };
  delete prototype.getYear;
  delete prototype.setYear;
}`;

/** The sfc32 generator, from four 32-bit words. */
const RANDOM = `([a, b, c, counter]) => {
  Math.random = () => {
    const next = (a + b + counter++) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + next) | 0;
    return (next >>> 0) / 2 ** 32;
  };
}`;

/** Sets up the globals. It gives the host `start`, and `settle` to end the oldest call that is open. */
export const PRELUDE = String.raw`(setup, ...callbacks) => {
  const { names, now, seed } = JSON.parse(setup);
  (${CLOCK})(now);
  (${RANDOM})(seed);

  const { parse, stringify } = JSON;
  const [onCall, onLog, onReturn, onThrow] = callbacks.map((send) => (...texts) => send(stringify(texts)));
  function readable(_key, value) {
    if (typeof value === "bigint" || value instanceof Error) return String(value);
    if (value instanceof Map) return Object.fromEntries(value);
    return value instanceof Set ? [...value] : value;
  }
  const show = (value) =>
    typeof value === "object" && !(value instanceof Error) ? String(stringify(value, readable)) : String(value);
  const log = (...values) => onLog(values.map(show).join(" "));
  globalThis.console = { log, info: log, debug: log, warn: log, error: log };

  const open = [];
  const caller = (name) => (args = {}) => new Promise((resolve, reject) => {
    const json = stringify(args) ?? "null";
    // Made here, the error holds the line of the call.
    open.push({ resolve, reject, error: new Error() });
    onCall(name, json);
  });
  // A call of an unknown tool goes to the host too, which says what was meant.
  globalThis.tools = new Proxy(Object.fromEntries(names.map((name) => [name, caller(name)])), {
    get: (known, name) => name in known || typeof name === "symbol" || ["then", "toJSON"].includes(name)
      ? known[name]
      : caller(name),
  });

  return {
    async start(script) {
      try {
        const value = await script();
        onReturn(value === undefined ? "[The script returned nothing.]" : show(value));
      } catch (error) {
        onThrow(show(error), String(error?.stack));
      }
    },
    settle(outcome) {
      const { value, failure } = parse(outcome);
      const { resolve, reject, error } = open.shift();
      if (failure === undefined) resolve(value);
      else reject(Object.assign(error, { message: failure }));
    },
  };
}`;
