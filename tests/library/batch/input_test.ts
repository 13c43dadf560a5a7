import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { truncateSync } from "node:fs";
import * as fc from "fast-check";
import { readRows } from "../../../core/rows/mod.ts";
import { toItem } from "../../../core/rows/row.ts";
import { ConfigurationError } from "../../../mod.ts";
import { saveAs, SENTENCES } from "../../support/encodings.ts";
import { desk } from "./support.ts";

async function itemsIn(path: string) {
  const rows = await Array.fromAsync(readRows(path, () => {}));
  return rows.map((row) => "problem" in row ? assert.fail(`${row.line}: ${row.problem}`) : toItem(row.value));
}

const utf16be = (text: string) => Buffer.from(text, "utf16le").swap16();
const saved = fc.record({
  end: fc.constantFrom("\n", "\r\n", "\r"),
  encode: fc.constantFrom(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\uFEFF${text}`),
    (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
    (text) => utf16be(`\uFEFF${text}`),
  ),
  gap: fc.boolean(),
});
const cell = fc.string({ unit: fc.constantFrom(..."ab 0,;|\t\"'\n\\=é€語😀"), maxLength: 8 });
const records = fc.array(fc.tuple(cell.filter((text) => text.trim() !== ""), cell), {
  minLength: 1,
  maxLength: 6,
});
const expected = (rows) =>
  rows.map(([message, note], n) => ({ id: `00${n}`, message, variables: { Note: note }, files: [] }));

Deno.test("a table reads the same however it was saved", async () => {
  await using d = await desk();
  const dialects = fc.record({
    separator: fc.constantFrom(",", ";", "\t", "|"),
    title: fc.constantFrom([], ["sep=;"], ["Tickets, by week", ""], ["Message"]),
    quoteAll: fc.boolean(),
  });
  await fc.assert(
    fc.asyncProperty(records, saved, dialects, async (rows, { end, encode, gap }, dialect) => {
      const { separator, title, quoteAll } = dialect;
      const quote = (text) =>
        quoteAll || /^\s|["\n]/.test(text) || text.includes(separator)
          ? `"${text.replaceAll('"', '""')}"`
          : text;
      const table = [["ID", "Message", "Note"], ...rows.map((row, n) => [`00${n}`, ...row])];
      const lines = table.flatMap((row) => [row.map(quote).join(separator), ...gap ? [separator, ""] : []]);
      const path = d.file("in.csv", encode([...title, ...lines].join("\n").replaceAll("\n", end)));
      assert.deepEqual(await itemsIn(path), expected(rows));
    }),
    { seed: 6, numRuns: 200 },
  );
});

Deno.test("JSON Lines read the same however they were saved", async () => {
  await using d = await desk();
  await fc.assert(
    fc.asyncProperty(records, saved, async (rows, { end, encode, gap }) => {
      const text = expected(rows).map((item) => JSON.stringify(item)).join(gap ? `${end} ${end}` : end);
      assert.deepEqual(await itemsIn(d.file("in.txt", encode(text))), expected(rows));
    }),
    { seed: 6, numRuns: 150 },
  );
});

Deno.test("any bytes either run or are refused as wrong input", async () => {
  await using d = await desk();
  const pieces = fc.constantFrom(...[
    "message",
    "id",
    "file",
    ",",
    ";",
    '"',
    "\n",
    "\r",
    "\0",
    "\xff\xfe",
    "\xe9",
    " ",
    "x",
    "__proto__",
    "\x1a",
  ], ...[
    "{",
    "}",
    "[",
    ":",
    "null",
    "1e999",
    '"variables":',
    '"\\ud800"',
    '{"message":"a"}\n',
    "id,message\n",
  ]);
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.constantFrom("", "message\n", "id,message,v\n", '{"message":"a",'),
      fc.array(pieces, { maxLength: 14 }),
      async (start, rest) => {
        const path = d.file("in", Buffer.from(start + rest.join(""), "latin1"));
        const outcome = await d.batch(path).catch((error) => error);
        outcomes.add(outcome.constructor);
        if (!(outcome instanceof Error)) return assert.equal(outcome.completed, d.lines().length);
        assert.ok(outcome instanceof ConfigurationError && outcome.message.includes(path), outcome.stack);
        assert.doesNotMatch(outcome.message, /Cannot read propert|is not a function|is not iterable/);
      },
    ),
    { seed: 6, numRuns: 200 },
  );
  assert.equal(outcomes.size, 2);
});

Deno.test("characters and line ends that straddle two reads arrive whole", async () => {
  await using d = await desk();
  for (let length = 65_519; length < 65_529; length++) {
    const message = `${"a".repeat(length)}😀`;
    const items = await itemsIn(d.file("in.csv", `message\r\n"${message}\r\nb"\r\nc`));
    assert.deepEqual(items.map((item) => item.message), [`${message}\nb`, "c"]);
  }
});

Deno.test("a line in Windows-1252 spoils no other, and is warned of", async () => {
  await using d = await desk();
  await d.batch(
    d.file(
      "in.csv",
      Buffer.concat([Buffer.from("message\nå, ä\n"), saveAs("un café coûte 2 € à Paris", "windows-1252")]),
    ),
  );
  assert.deepEqual(d.column("content"), ["Å, Ä", "UN CAFÉ COÛTE 2 € À PARIS"]);
  assert.match(d.troupe.warnings[0], /in.csv .*windows-1252/);
});

Deno.test("a table in an older encoding is read rightly, however late that shows, or is refused", async () => {
  await using d = await desk();
  for (const [encoding, message] of Object.entries(SENTENCES)) {
    const path = d.file(
      "in.csv",
      saveAs(`message\n${"Where is my order?\n".repeat(5_000)}${message}\n`, encoding),
    );
    assert.equal((await itemsIn(path)).at(-1).message, message);
  }
  const unclear = d.file("in.csv", saveAs("message\nПривет", "windows-1251"));
  await assert.rejects(d.batch(unclear), /in.csv: it is not UTF-8.*Save it as UTF-8/);
});

Deno.test("a code fence is no item, and a message that starts with Total is one", async () => {
  await using d = await desk();
  const read = async (text) => (await itemsIn(d.file("in", text))).map(({ message }) => message);
  const table = 'message,amount\nTotal my two orders,30\n"a\n```\nb",1\n';
  assert.deepEqual(await read(`\`\`\`csv\n${table}\`\`\`\n`), ["Total my two orders", "a\n```\nb"]);
  assert.deepEqual(await read('```json\n{"message":"a"}\n```'), ["a"]);
  assert.deepEqual(await read("id,message,amount\n7,Total,30"), ["Total"]);
});

Deno.test("a table of files needs no message column, and a title that says file is no header", async () => {
  await using d = await desk();
  const read = async (table) =>
    (await itemsIn(d.file("in.csv", table))).map(({ message, files }) => [message || "", ...files]);
  assert.deepEqual(await read("Scans\nID;File\n1;a.txt"), [["", "a.txt"]]);
  assert.deepEqual(await read("file\na, b.txt"), [["", "a, b.txt"]]);
  assert.deepEqual(await read("File,tickets.xlsx\nid,message\n1,Hello"), [["Hello"]]);
  await assert.rejects(d.batch(d.file("in.csv", "id,file\n1,")), /in.csv:2: The message is missing/);
});

Deno.test("a long number keeps its digits", async () => {
  await using d = await desk();
  const line = '{"id":12345678901234567890,"message":"a","variables":{"big":9007199254740993,"small":1.5}}';
  const [{ id, variables }] = await itemsIn(d.file("in.jsonl", line));
  assert.deepEqual([id, variables], ["12345678901234567890", { big: "9007199254740993", small: 1.5 }]);
});

const MISTAKES: [string, RegExp][] = [
  ['id,message\n1,"a\nb"\n\n1,c', /in:5: The id "1" is already used by line 2/],
  ["id,message\n1,\n2,a,b", /in:2: The message is missing.*\n.*in:3: Cell 3 has no header/],
  ['id,message\n1,ok\n2,"open\n3,b', /in:3: A quote is opened/],
  ['id,message\n1,"open\n2,"b"\n3,c', /in:2: A quote is opened/],
  ['id,message\n1,"open\n2,"b\n3,c', /in:2: A quote is opened/],
  ["message,amount\na,10\nTotal,30", /in:3: This looks like a row of totals/],
  ['id,message,amount\n1,a,10\n,Grand total:,"€1,030.50"', /in:3: This looks like a row of totals/],
  ["message,amount\n(text),[EUR]\na,10", /in:2: This looks like a row of units/],
  ["id,text\n1,a", /in:1: No header has a column named "message"/],
  ["message,Message\na,b", /in:1: There are two columns/],
  ["message,a;message\nx", /in:1: The separator could be/],
  ["message,file\na,gone.png", /in:2: Cannot attach .*gone.png: there is no such file/],
  ["message\n", /no items under the header/],
  [
    '{"message":"a"}\n{"message":\n{"mesage":"b"}',
    /in:2: This is not JSON.*\n.*in:3: "mesage" is not one of/,
  ],
  ['[{"message":"a"}]', /it is a JSON list/],
  ["PK\x03\x04", /Save a workbook as CSV/],
  [" \n", /it is empty/],
  [`{"message":"a"}\n${"x\n".repeat(100_000)}`, /in:21: .*\n.*was not checked[^\n]*$/],
  [`{"message":"a"}\n{"message":"${"x".repeat(2 ** 23)}"}`, /in:2: This row is over 8 MiB/],
  [`message\na\n${"x".repeat(2 ** 23 + 1)}`, /in:3: This row is over 8 MiB/],
  [`message\na\n"${`${"x".repeat(1023)}\n`.repeat(9000)}`, /in:3: A quote is opened/],
];

Deno.test("each mistake is named with its line before any model call", async () => {
  await using d = await desk();
  for (const [content, message] of MISTAKES) await assert.rejects(d.batch(d.file("in", content)), message);
  await assert.rejects(d.batch(d.folder.file("none.csv")), /there is no such file/);
  await assert.rejects(d.batch(d.folder.path), /it is a folder/);
  truncateSync(d.file("in", "message\n"), 2 ** 30 + 1);
  await assert.rejects(d.batch(d.folder.file("in")), /over 1 GiB/);
  assert.equal(d.requests.length, 0);
});

Deno.test("a column that misses a prompt's variable only by its spelling is refused", async () => {
  await using d = await desk(undefined, {}, { systemPrompt: "{{ vars.home_town }} {{ vars.shop }}" });
  await assert.rejects(
    d.batch(d.file("in.csv", "message,Home Town,shop\na,Lund,x")),
    /in.csv:2: A prompt uses vars.home_town, but this item has "Home Town"/,
  );
  assert.equal(d.requests.length, 0);
});

Deno.test("a row of millions of values is refused, and the same characters as text are read", async () => {
  await using d = await desk(() => "fine");
  const dense = `{"message":"m","variables":{"a":[${"{},".repeat(2_500_000)}{}]}}`;
  await assert.rejects(
    d.batch(d.file("dense.jsonl", dense)),
    /dense\.jsonl:1: This row has over 250,000 values/,
  );
  const text = JSON.stringify({ message: "m", variables: { a: '"' + "{},".repeat(200_000) } });
  assert.equal((await d.batch(d.file("text.jsonl", text))).completed, 1);
});
