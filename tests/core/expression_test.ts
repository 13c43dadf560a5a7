import assert from "node:assert/strict";
import { loadCel, parseExpression } from "../../core/team/expression.ts";

await loadCel();

const evaluate = (source, vars = {}) => parseExpression(source)({ vars: Object.freeze(vars) });

Deno.test("matches takes RE2, wherever the call stands", () => {
  for (
    const [pattern, hit, miss] of [
      ["(?i)^vip", "VIP-7", "no vip"],
      ["\\Avip-7\\z", "vip-7", "Avip-7z"],
      ["^[[:digit:]]+$", "42", "d]"],
      ["^\\p{Greek}.$", "α😀", "a😀"],
      ["\\Qa.b\\E", "xa.b", "QaxbE"],
      ["(?P<n>7)", "17", "1"],
    ]
  ) {
    for (
      const source of [
        `vars.text.matches(r'${pattern}')`,
        "matches(vars.text, vars.pattern)",
        "[vars.text].exists(each, each.matches(vars.pattern))",
        "cel.bind(text, vars.text, {'found': text.matches(vars.pattern)}).found",
      ]
    ) {
      assert.deepEqual([hit, miss].map((text) => evaluate(source, { text, pattern })), [true, false], source);
    }
  }
  // A backtracking engine would never finish this.
  assert.equal(evaluate("vars.text.matches('^(a+)+$')", { text: `${"a".repeat(200)}!` }), false);
});

Deno.test("a pattern that is not RE2 is an error, at once where it is written out", () => {
  assert.throws(() => parseExpression("last.matches('(?=a)')"), { name: "SyntaxError", message: /\(\?=/ });
  assert.throws(() => evaluate("'a'.matches(vars.pattern)", { pattern: "(a)\\1" }), /invalid escape/);
  assert.throws(() => evaluate("vars.n.matches('7')", { n: 7 }), /'double\.matches\(string\)'/);
});

Deno.test("string methods count code points, and change the case of ASCII alone", () => {
  for (
    const [source, expected] of [
      ["'ÉA'.lowerAscii() + 'ßa'.upperAscii()", "ÉaßA"],
      ["['😀ab'.substring(1), '😀ab'.substring(0, 1), '😀'.substring(1)]", ["ab", "😀", ""]],
      ["['😀aa'.indexOf('a'), '😀aa'.indexOf('a', 2), '😀'.indexOf('a')]", [1, 2, -1]],
      ["['😀aa'.lastIndexOf('a'), '😀aa'.lastIndexOf('a', 1)]", [2, 1]],
      ["['😀a'.split(''), 'a,b,c'.split(',', 2), 'a'.split(',', 0)]", [["😀", "a"], ["a", "b,c"], []]],
    ]
  ) assert.deepEqual(evaluate(source), expected, source);
  assert.throws(() => evaluate("'😀'.substring(2)"), /out of range/);
  assert.throws(() => evaluate("'abc'.substring(2, 1)"), /cannot start at 2/);
});

Deno.test("a key named constructor is a key like any other, at any depth", () => {
  for (const constructor of ["Lotus", null, { name: "Lotus" }]) {
    const car = { constructor, seats: 1 };
    const vars = { constructor, driver: "Ada", team: Object.freeze({ cars: Object.freeze([car]) }) };
    assert.deepEqual(evaluate("[vars.driver, vars.constructor, vars]", vars), ["Ada", constructor, vars]);
    assert.deepEqual(evaluate("vars.team.cars.filter(car, car.?seats.orValue(0) == 1)", vars), [car]);
    assert.equal(evaluate("has(vars.driver) && vars.team.cars[0] in vars.team.cars", vars), true);
  }
  assert.equal(evaluate("has(vars.constructor) || 'constructor' in vars || 'toString' in vars"), false);
});

Deno.test("a chain of operators that would overflow the stack is refused as too long", () => {
  assert.throws(() => parseExpression(`1${"+1".repeat(30_000)}`), /This expression is too long/);
});
