import assert from "node:assert/strict";
import * as fc from "fast-check";
import { RedactedStream, Secrets } from "../../core/team/secrets.ts";

const KEY = "sk-live-0123456789";

function hiding(...values: string[]) {
  const secrets = new Secrets();
  for (const value of values) secrets.add(value);
  return secrets;
}

function streamed(pieces: string[]) {
  const shown: string[] = [];
  const stream = new RedactedStream(hiding(KEY), (piece) => shown.push(piece));
  for (const piece of pieces) stream.write(piece);
  stream.end();
  return shown;
}

Deno.test("however a text is split, its stream shows all but the credentials", () => {
  const words = fc.array(fc.constantFrom(KEY, "sk-live-01", "sk-", "s", " and ", "é"), { maxLength: 8 });
  fc.assert(
    fc.property(words, fc.array(fc.integer({ min: 1, max: 25 }), { minLength: 1 }), (parts, sizes) => {
      const text = parts.join("");
      const pieces = [];
      for (let at = 0; at < text.length; at += pieces.at(-1).length) {
        pieces.push(text.slice(at, at + sizes[pieces.length % sizes.length]));
      }
      const expected = new RegExp(`^${text.replaceAll(KEY, "(s|sk|sk-)?\\[redacted\\]")}$`);
      assert.match(streamed(pieces).join(""), expected);
    }),
    { seed: 1, numRuns: 500 },
  );
});

Deno.test("ordinary pieces are shown as they come", () => {
  const pieces = ["It is", " a task", "s", "k-", "ill"];
  assert.deepEqual(streamed(pieces), pieces);
});

Deno.test("a credential is hidden in an object's keys, and in JSON that is text", () => {
  const password = 'pass"word\\1';
  assert.deepEqual(
    hiding(KEY, password).redactJson({ [KEY]: [null], result: JSON.stringify({ password }) }),
    { "[redacted]": [null], result: '{"password":"[redacted]"}' },
  );
});
