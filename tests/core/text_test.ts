import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { createTroupe, decodeText, readAttachment } from "../../mod.ts";
import { folder } from "../plugins/tools/fixture.ts";
import { saveAs, SENTENCES } from "../support/encodings.ts";
import { NODE, nodeTest } from "../support/node.ts";

const ENGLISH = "The clerk answers the questions of each customer.\n".repeat(50);

Deno.test("a line in an older encoding is read rightly, among any amount of English", async () => {
  for (const [encoding, sentence] of Object.entries(SENTENCES)) {
    const text = `${ENGLISH}${sentence}\n`;
    assert.equal(await decodeText(saveAs(text, encoding)), text);
  }
});

Deno.test("a few accents are Windows-1252, though one alone is also a Russian word", async () => {
  for (const text of ["Il pacco è in ritardo\n", "un café à 2 €\n", "José\n", "KEY=pässword\n"]) {
    assert.equal(await decodeText(saveAs(text, "windows-1252")), text);
  }
});

Deno.test("text that is cut in the middle of a character loses only that character", async () => {
  const text = SENTENCES.shift_jis;
  for (
    const bytes of [saveAs(text, "shift_jis"), Buffer.from(text), Buffer.from(`\uFEFF${text}`, "utf16le")]
  ) {
    assert.equal(await decodeText(bytes.subarray(0, -1), { cut: true }), text.slice(0, -1));
  }
});

Deno.test("a file that would come out garbled is refused by its name", async () => {
  using files = folder({
    "short.txt": saveAs("Привет", "windows-1251"),
    "agents.yaml": Buffer.concat([
      Buffer.from("# Größe ändern\n".repeat(9)),
      Buffer.from("# caf\xe9\n", "latin1"),
    ]),
  });
  await assert.rejects(
    readAttachment(files.path("short.txt")),
    /short.txt: it is not UTF-8.*Save it as UTF-8/,
  );
  await assert.rejects(createTroupe({ config: files.path("agents.yaml") }), /agents.yaml: .*not valid utf-8/);
});

Deno.test("a line's end is one newline wherever it lies in a long text", async () => {
  for (let length = 2 ** 20 - 4; length <= 2 ** 20; length++) {
    const line = "a".repeat(length);
    assert.ok(await decodeText(Buffer.from(`${line}\r\r\nb\r\n\rc`)) === `${line}\nb\n\nc`, String(length));
  }
});

nodeTest("a range of a 60 MB file with CRLF line ends is read in a small heap", async () => {
  using files = folder({ "log.txt": "a\r\n".repeat(20_000_000) });
  const script = `
    import { readFile } from ${JSON.stringify(import.meta.resolve("../../plugins/tools/files/read.ts"))};
    const host = { dir: ${JSON.stringify(files.dir)}, env() {}, store: { location: "memory" } };
    const range = { path: "log.txt", start_line: 9_000_000, end_line: 9_000_001 };
    console.log(await readFile(range, { root: ".", max_bytes: 100 }, host));`;
  const node = [...NODE, "--max-old-space-size=256", "--input-type=module", "-e", script];
  const { stdout } = await promisify(execFile)("env", node);
  assert.match(stdout, /^a\na\n\[Lines 9000000 to 9000001 of \d+ or more/);
});
