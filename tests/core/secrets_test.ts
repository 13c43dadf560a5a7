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

Deno.test("among any credentials, every character of each is hidden, and nothing else is", () => {
  const letters = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom(..."aab\u00e1"), minLength, maxLength });
  fc.assert(
    fc.property(
      fc.array(letters(8, 11), { minLength: 1, maxLength: 40, size: "max" }),
      fc.array(fc.oneof(fc.nat(), letters(0, 9))),
      (values, parts) => {
        const text = parts.map((part) => typeof part === "string" ? part : values[part % values.length]).join(
          "",
        );
        const places = [...text].map((_letter, index) => index);
        const isHidden = (index) =>
          values.some((value) =>
            places.some((at) => at <= index && index < at + value.length && text.startsWith(value, at))
          );
        const secrets = hiding(...values);
        assert.equal(
          secrets.redact(text).replaceAll("[redacted]", ""),
          places.filter((index) => !isHidden(index)).map((index) => text[index]).join(""),
        );
        const unfinished = places.find((at) =>
          text.length - at >= 4 && values.some((value) => value.startsWith(text.slice(at)))
        );
        assert.equal(secrets.safeLength(text), unfinished ?? text.length);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a child hides its own credentials and its parent's, and shares its own with nobody", () => {
  const parent = hiding(KEY);
  const [child, sibling] = [parent.child(), parent.child()];
  child.add("child-0123456789");
  const text = `${KEY} child-0123456789 later-0123456789`;
  assert.equal(child.redact(text), "[redacted] [redacted] later-0123456789");
  parent.add("later-0123456789");
  assert.deepEqual(child.child().redactJson([text]), ["[redacted] [redacted] [redacted]"]);
  assert.equal(child.safeLength("so later-01"), 3);
  for (const other of [parent, sibling]) {
    assert.equal(other.redact(text), "[redacted] child-0123456789 [redacted]");
  }
});
