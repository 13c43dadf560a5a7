import assert from "node:assert/strict";
import * as fc from "fast-check";
import { calculate } from "../../../plugins/tools/calculator/calculate.ts";
import { formatJson } from "../../../plugins/tools/json.ts";
import { builtinTools } from "../../../plugins/tools/mod.ts";
import { formatTime } from "../../../plugins/tools/time.ts";
import { load } from "./fixture.ts";

const { call, plugin } = load(builtinTools);

Deno.test("the calculator follows the usual rules, and keeps whole numbers exact", async () => {
  const table = {
    "10000 * (1 + 0.05)**3": "11576.25",
    "2 + 3 * 4 - 1": "13",
    "-2^2": "-4",
    "2**3**2": "512",
    "2**-1": "0.5",
    "10 - 4 - 3": "3",
    "7 / 2": "3.5",
    "-7 // 2": "-4",
    "-7 % 3": "2",
    "0.1 + 0.2": "0.3",
    "6 × 7 ÷ 2": "21",
    "2**64 + 1": "18446744073709551617",
    "20!": "2432902008176640000",
    "Math.sqrt(16) + log(8, 2)": "7",
    "round(1.005, 2)": "1.01",
    "round(1250, -2)": "1300",
    "max(1, 2.5, -3)": "2.5",
    "cos(pi)": "-1",
    "1.5e3": "1500",
    "(-1)**(10**500 + 1)": "-1",
  };
  for (const [expression, result] of Object.entries(table)) {
    assert.equal(await call("calculate", { expression }), result, expression);
  }
});

Deno.test("the calculator refuses code, runaway results and nonsense, and says why", () => {
  for (
    const [expression, message] of [
      ["9**9**9**9", /too large/],
      ["99999999!", /too large/],
      ["10.0**400", /too large/],
      ["1/0", /by zero/],
      ["sqrt(-1)", /not a real/],
      ["constructor(1)", /not one of pi/],
      ["process.exit(1)", /not one of/],
      ["1,000 + 1", /without separators/],
      ["(1 + 2", /expected "\)"/],
      ["", /found the end/],
      ["sqrt(1, 2)", /takes 1/],
      ["(".repeat(500), /nested/],
      ["1+".repeat(5000), /over 2000/],
    ]
  ) assert.throws(() => calculate(expression), message);
});

Deno.test("the calculator agrees with JavaScript on integer expressions", () => {
  const term = fc.tuple(fc.constantFrom("+", "-", "*"), fc.bigInt(-(10n ** 20n), 10n ** 20n));
  fc.assert(
    fc.property(fc.array(term, { maxLength: 12 }), (terms) => {
      const expression = "1" +
        terms.map(([operator, n]) => ` ${operator} ${n}`).join("");
      assert.equal(calculate(expression), String(eval(expression.replace(/\d+/g, "$&n"))));
    }),
    { seed: 5 },
  );
});

Deno.test("units convert in their everyday spellings", async () => {
  const convert = (value, from_unit, to_unit) => call("convert_units", { value, from_unit, to_unit });
  for (
    const [value, from, to, result] of [
      [32, "F", "C", 0],
      [100, "c", "f", 212],
      [0, "degrees Celsius", "kelvin", 273.15],
      [-40, "°F", "°C", -40],
      [1, "LBS", "Kg", 0.45359237],
      [1, "miles", "KM", 1.609344],
      [2, "hrs", "mins", 120],
      [1, "c", "fl_oz", 8],
      [1, "litres", "ML", 1000],
      [1, "Mm", "mm", 1e9],
      [1, "gb", "mb", 1000],
      [1, "M", "cm", 100],
      [2, "S", "ms", 2000],
      [8, "oz", "cup", 1],
      [1, "Mb", "kB", 125],
    ]
  ) {
    assert.equal(await convert(value, from, to), `${value} ${from} = ${result} ${to}`);
  }
  await assert.rejects(convert(1, "kg", "km"), /kg \(mass\) to km \(length\)/);
  await assert.rejects(convert(1, "kilogrm", "g"), /Did you mean "kilogram"/);
});

Deno.test("times follow zones, fractional offsets and strftime", async () => {
  const at = (options) => formatTime(new Date("2027-01-03T20:04:05.060Z"), options);
  assert.equal(at({}), "2027-01-03T20:04:05+00:00");
  assert.equal(at({ utc_offset: 5.75 }), "2027-01-04T01:49:05+05:45");
  assert.equal(at({ timezone: "America/St_Johns" }), "2027-01-03T16:34:05-03:30");
  assert.equal(
    at({ format: "%A %-d %B %y, %I:%M %p %Z 100%%", timezone: "America/New_York" }),
    "Sunday 3 January 27, 03:04 PM EST 100%",
  );
  assert.equal(at({ format: "%G-W%V-%u %j %U %W %f" }), "2026-W53-7 003 01 00 060000");
  assert.throws(() => at({ timezone: "Mars/Base" }), /Unknown time zone "Mars\/Base"/);
  assert.throws(() => at({ format: "YYYY" }), /%Y-%m-%d/);
  assert.throws(() => at({ format: "%Q" }), /"%Q" is not a directive/);
  const before = Math.floor(Date.now() / 1000);
  const now = Number(await call("timestamp", { format: "unix" }));
  assert.ok(before <= now && now <= Date.now() / 1000);
});

Deno.test("words and characters are counted as a reader would, in any script and at any length", async () => {
  const count = async (text) => Object.values(await call("word_count", { text }));
  assert.deepEqual(await count("one two\nthree"), [3, 13, 2]);
  assert.deepEqual(await count("It's well-known 👍🏽\r\n"), [2, 18, 1]);
  assert.deepEqual(await count("我喜欢音乐"), [3, 5, 1]);
  assert.deepEqual(await count(""), [0, 0, 0]);
  assert.deepEqual(await count("don't 👨‍👩‍👧 go ".repeat(2000)), [4000, 22000, 1]);
});

Deno.test("texts are transformed without splitting a character", async () => {
  const transform = (text, operation) => call("text_transform", { text, operation });
  assert.equal(await transform("añb👍🏽", "reverse"), "👍🏽bña");
  assert.equal(await transform("it's ÉCOLE day", "title"), "It's École Day");
  assert.equal(await transform("straße", "upper"), "STRASSE");
  assert.equal(await transform("ÀB", "lower"), "àb");
  assert.equal(await transform("\t a b\n", "strip"), "a b");
  assert.equal(await call("echo", { text: " a\n" }), " a\n");
});

Deno.test("JSON is indented as JSON.stringify does, but keeps its digits and key order", async () => {
  fc.assert(
    fc.property(fc.jsonValue(), fc.nat(4), (value, indent) => {
      assert.equal(
        formatJson(JSON.stringify(value, null, "\t"), indent),
        JSON.stringify(value, null, indent),
      );
    }),
    { seed: 5 },
  );
  const json = '{"2":12345678901234567890,"1":1.10}';
  assert.equal(await call("json_formatter", { json, indent: 0 }), json);
  assert.throws(() => formatJson("{a:1}"), /not valid JSON/);
  assert.throws(() => formatJson("[".repeat(999) + "]".repeat(999)), /nested/);
});

Deno.test("JSON that is huge, deep, or huge once indented is refused", async () => {
  const nested = (depth, inner) => "[".repeat(depth) + inner + "]".repeat(depth);
  await assert.rejects(call("json_formatter", { json: nested(1, "1".repeat(1e6)) }), /over 1000000 char/);
  await assert.rejects(call("json_formatter", { json: nested(65, "1") }), /over 64 levels/);
  const json = nested(60, "1,".repeat(20_000) + "1");
  await assert.rejects(call("json_formatter", { json, indent: 8 }), /smaller indent/);
  assert.equal(await call("json_formatter", { json, indent: 0 }), json);
});

Deno.test("a version 1 UUID holds the time, and the default is version 4", async () => {
  const before = Date.now();
  const [low, middle, high] = (await call("uuid_generator", { version: 1 }))
    .split("-");
  const ms = Number(BigInt(`0x${high.slice(1)}${middle}${low}`) / 10_000n) +
    Date.UTC(1582, 9, 15);
  assert.ok(high.startsWith("1") && before <= ms && ms <= Date.now());
  assert.match(await call("uuid_generator"), /^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$/);
  await assert.rejects(call("uuid_generator", { version: 3 }), /1 or 4/);
});

Deno.test("only run_command is neither read-only nor idempotent", () => {
  assert.deepEqual(plugin.tools.filter((tool) => !tool.readOnly).map((tool) => tool.name), ["run_command"]);
  assert.deepEqual(plugin.tools.filter((tool) => !tool.idempotent).map((tool) => tool.name), ["run_command"]);
});
