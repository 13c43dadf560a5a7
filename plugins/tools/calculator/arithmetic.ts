/** Whole numbers stay exact for as long as they can; anything else is a double. */
export type Value = bigint | number;

const MOST_DIGITS = 1_000;
const TOO_LARGE = 10n ** BigInt(MOST_DIGITS);

export const constants: Readonly<Record<string, number>> = { pi: Math.PI, tau: 2 * Math.PI, e: Math.E };

export const operators: Readonly<
  Record<string, (a: Value, b: Value) => Value>
> = {
  "+": either((a, b) => a + b, (a, b) => a + b),
  "-": either((a, b) => a - b, (a, b) => a - b),
  "*": either((a, b) => a * b, (a, b) => a * b),
  "/": dividing((a, b) => a % b ? toDouble(a) / toDouble(b) : a / b, (a, b) => a / b),
  "//": dividing((a, b) => (a - modulo(a, b)) / b, (a, b) => Math.floor(a / b)),
  "%": dividing(modulo, (a, b) => a - b * Math.floor(a / b)),
  "**": either(power, Math.pow),
};

/** A function, after the least and the most arguments that it takes. */
type MathFunction = readonly [least: number, most: number, apply: (...args: Value[]) => Value];

const ofMath = "sqrt cbrt exp log2 log10 sin cos tan asin acos atan sinh cosh tanh".split(" ") as "sqrt"[];

export const functions: Readonly<Record<string, MathFunction>> = {
  ...Object.fromEntries(ofMath.map((name) => [name, [1, 1, inexact(Math[name])]])),
  ln: [1, 1, inexact(Math.log)],
  log: [1, 2, inexact((x, base = Math.E) => Math.log(x) / Math.log(base))],
  atan2: [2, 2, inexact(Math.atan2)],
  hypot: [1, Infinity, inexact(Math.hypot)],
  degrees: [1, 1, inexact((x) => x * 180 / Math.PI)],
  radians: [1, 1, inexact((x) => x * Math.PI / 180)],
  pow: [2, 2, operators["**"]],
  abs: [1, 1, (x) => x < 0 ? -x : x],
  floor: [1, 1, (x) => typeof x === "bigint" ? x : Math.floor(x)],
  ceil: [1, 1, (x) => typeof x === "bigint" ? x : Math.ceil(x)],
  trunc: [1, 1, (x) => typeof x === "bigint" ? x : Math.trunc(x)],
  round: [
    1,
    2,
    (x, places = 0) => typeof x === "bigint" && places >= 0 ? x : round(Number(x), Number(places)),
  ],
  min: [1, Infinity, (...all) => all.reduce((a, b) => b < a ? b : a)],
  max: [1, Infinity, (...all) => all.reduce((a, b) => b > a ? b : a)],
  sum: [1, Infinity, (...all) => all.reduce((a, b) => operators["+"](a, b))],
  factorial: [1, 1, factorial],
};

/** Every intermediate value passes through here, which is what bounds time and memory. */
export function checked(value: Value): Value {
  if (Number.isNaN(value)) {
    throw new RangeError("the result is not a real number");
  }
  if (value >= TOO_LARGE || value <= -TOO_LARGE) throw tooLarge();
  return value;
}

/** Fifteen digits are as many as a double is sure of, so 0.1 + 0.2 shows as 0.3. */
export function show(value: Value): string {
  return String(typeof value === "bigint" ? value : Number(value.toPrecision(15)));
}

type Operation<T> = (a: T, b: T) => Value;

function either(whole: Operation<bigint>, real: Operation<number>): Operation<Value> {
  return (a, b) =>
    typeof a === "bigint" && typeof b === "bigint" ? whole(a, b) : real(toDouble(a), toDouble(b));
}

function dividing(whole: Operation<bigint>, real: Operation<number>): Operation<Value> {
  return (a, b) => {
    if (Number(b) === 0) throw new RangeError("it divides by zero");
    return either(whole, real)(a, b);
  };
}

function inexact(apply: (...args: number[]) => number): (...args: Value[]) => number {
  return (...args) => apply(...args.map(toDouble));
}

function toDouble(value: Value): number {
  return checked(Number(value)) as number;
}

function modulo(a: bigint, b: bigint): bigint {
  return (a % b + b) % b;
}

function power(base: bigint, exponent: bigint): Value {
  if (exponent < 0n) return toDouble(base) ** toDouble(exponent);
  if (base >= -1n && base <= 1n) {
    return base ** (exponent > 2n ? 2n + exponent % 2n : exponent);
  }
  if (BigInt(base.toString(2).length) * exponent > 16 * MOST_DIGITS) {
    throw tooLarge();
  }
  return base ** exponent;
}

/** Halves go away from zero. The shift is cut to fifteen digits first, so that 1.005 rounds to 1.01. */
function round(x: number, places: number): number {
  const scale = 10 ** Math.trunc(places);
  return Math.sign(x) *
    Math.round(Number((Math.abs(x) * scale).toPrecision(15))) / scale;
}

function factorial(n: Value): Value {
  if (n < 0 || Number(n) % 1) {
    throw new RangeError("a factorial needs a whole number of 0 or more");
  }
  let product = 1n;
  for (let factor = 2n; factor <= n; factor++) checked(product *= factor);
  return product;
}

function tooLarge(): RangeError {
  return new RangeError(
    `the result is infinite or too large (${MOST_DIGITS} digits, or 1e308 with fractions)`,
  );
}
