import { messageOf } from "../../../core/data/errors.ts";
import { checked, constants, functions, operators, show, type Value } from "./arithmetic.ts";

const LONGEST_EXPRESSION = 2_000;
const DEEPEST_NESTING = 100;
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|(?:math\.)?[a-z]\w*|\*\*|\/\/|\S/g;
const SPELLINGS: ReadonlyMap<string, string> = new Map(
  Object.entries({ "^": "**", "×": "*", "÷": "/", "−": "-", "π": "pi" }),
);
const BINDING: ReadonlyMap<string, number> = new Map(
  Object.entries({ "+": 1, "-": 1, "*": 2, "/": 2, "//": 2, "%": 2, "**": 4 }),
);
/** Between products and powers, so that -2**2 is -4. */
const SIGN_BINDING = 3;

/** Evaluates arithmetic while parsing it. No code runs. */
export function calculate(expression: string): string {
  if (expression.length > LONGEST_EXPRESSION) {
    throw new Error(`Cannot calculate an expression of over ${LONGEST_EXPRESSION} characters. Split it up.`);
  }
  try {
    return show(new Parser(expression).whole());
  } catch (cause) {
    throw new Error(`Cannot calculate ${JSON.stringify(expression)}: ${messageOf(cause)}.`, { cause });
  }
}

class Parser {
  readonly #tokens: string[];
  #depth = 0;

  constructor(expression: string) {
    const tokens = expression.toLowerCase().match(TOKEN) ?? [];
    this.#tokens = tokens.map((token) => SPELLINGS.get(token) ?? token.replace(/^math\./, ""));
  }

  whole(): Value {
    const value = this.#expression();
    if (this.#tokens.length) throw this.#expected("an operator");
    return value;
  }

  #expression(least = 1): Value {
    if (++this.#depth > DEEPEST_NESTING) {
      throw new RangeError("it is nested too deeply");
    }
    let value = checked(this.#operand());
    while (this.#take("!")) value = functions.factorial[2](value);
    for (let binding; (binding = BINDING.get(this.#tokens[0]) ?? 0) >= least;) {
      const operator = this.#tokens.shift()!;
      value = checked(
        operators[operator](value, this.#expression(operator === "**" ? binding : binding + 1)),
      );
    }
    this.#depth--;
    return value;
  }

  #operand(): Value {
    if (this.#take("-")) return -this.#expression(SIGN_BINDING);
    if (this.#take("+")) return this.#expression(SIGN_BINDING);
    if (this.#take("(")) return this.#closed(this.#expression());
    const [token = ""] = this.#tokens;
    if (!/^(\.?\d|[a-z])/.test(token)) throw this.#expected("a number");
    this.#tokens.shift();
    if (/^\d+$/.test(token)) return BigInt(token);
    if (/^[.\d]/.test(token)) return Number(token);
    return Object.hasOwn(constants, token) ? constants[token] : this.#call(token);
  }

  #call(name: string): Value {
    if (!Object.hasOwn(functions, name)) {
      throw new SyntaxError(
        `"${name}" is not one of ${Object.keys({ ...constants, ...functions }).join(", ")}`,
      );
    }
    if (!this.#take("(")) throw this.#expected(`"(" after ${name}`);
    const args = [this.#expression()];
    while (this.#take(",")) args.push(this.#expression());
    const [least, most, apply] = functions[name];
    if (args.length < least || args.length > most) {
      throw new SyntaxError(`${name} takes ${least === most ? least : `${least} or ${most}`} argument(s)`);
    }
    return this.#closed(apply(...args));
  }

  #closed(value: Value): Value {
    if (!this.#take(")")) throw this.#expected('")"');
    return value;
  }

  #take(token: string): boolean {
    return this.#tokens[0] === token && this.#tokens.shift() !== undefined;
  }

  #expected(what: string): SyntaxError {
    const [found] = this.#tokens;
    const hint = found === "," ? " (write numbers without separators)" : "";
    return new SyntaxError(`expected ${what}, but found ${found ? `"${found}"` : "the end"}${hint}`);
  }
}
