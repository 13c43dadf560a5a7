import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { readDocument } from "../../../plugins/knowledge/document.ts";
import { mistyped } from "../../support/damage.ts";
import { folder } from "../tools/fixture.ts";
import { docx, pdf } from "./documents.ts";

const withBadBytes = (good) =>
  mistyped(good.toString("latin1"), "\0\xff09 /<>[(R").map((text) => Buffer.from(text, "latin1"));

const HTML = '<!doctype html><h1>Tea</h1><table><tr><td colspan="2">&eacute;&#x41;</td></tr></table>' +
  '<ol start="3" type="i"><li><a href="/a">Brew</a><ul><li>it</ul></ol><pre>x</pre><!-- c --><script>1</script>';
const RUN = 'Tea</w:t><w:footnoteReference w:id="1"/><w:sym w:font="Symbol" w:char="F041"/><w:t>pot';

const FILES = {
  "a.pdf": [pdf(["Tea", "pot"]), withBadBytes(pdf(["Tea", "pot"]))],
  "a.docx": [
    docx(["# Tea"]),
    fc.oneof(withBadBytes(docx(["# Tea"])), mistyped(RUN, '<>/&"=').map((text) => docx([text]))),
  ],
  "a.html": [HTML, mistyped(HTML, '<>/&#;"=-!9\0')],
};

for (const [name, [good, damage]] of Object.entries(FILES)) {
  Deno.test(`any damage to ${name} gives its text or a reason, and the next file is read`, async () => {
    using files = folder();
    const read = (content) => (files.write(name, content), readDocument(files.path(name)));
    await fc.assert(
      fc.asyncProperty(damage, async (content) => {
        const reason = await read(content).then(() => undefined, (error) => error.message);
        if (reason !== undefined) assert.match(reason, /^it (is damaged|is a binary file|holds no text)/);
      }),
      { seed: 41, numRuns: 100 },
    );
    assert.match(JSON.stringify((await read(good)).passages), /Tea/);
  });
}
