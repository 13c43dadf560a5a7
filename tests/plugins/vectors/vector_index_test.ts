import assert from "node:assert/strict";
import * as fc from "fast-check";
import { LLMProviderError } from "../../../mod.ts";
import { nearest } from "../../../plugins/vectors/ranking.ts";
import { VectorIndex } from "../../../plugins/vectors/vector_index.ts";
import { untilAborted } from "../../support/team.ts";

/** An index of the texts "0", "1" and so on, each of which is like only itself. */
function indexOf(count, { onEmbed = () => {}, patienceMs = 600_000 }) {
  const warnings = [];
  const embedded = [];
  const host = {
    store: { location: "memory" },
    embeddingModel: "lab/m",
    warn: (text) => warnings.push(text),
  };
  const index = new VectorIndex(host, "knowledge", "corpus", patienceMs);
  index.setKeys(new Set(Array.from({ length: count }, (_, n) => `${n}`)));
  async function embed(texts, purpose, signal) {
    await onEmbed(texts, purpose, signal);
    if (purpose === "document") embedded.push(...texts);
    return texts.map((text) => Float32Array.from({ length: count }, (_, n) => Number(`${n}` === text)));
  }
  const search = (query, signal = new AbortController().signal) =>
    index.search(query, String, { embed, signal });
  return { search, warnings, embedded };
}

Deno.test("the nearest vectors are those that a full sort would give", () => {
  const vector = fc.array(fc.integer({ min: -5, max: 5 }), { minLength: 5, maxLength: 5 });
  fc.assert(
    fc.property(fc.array(vector, { maxLength: 300, size: "max" }), vector, (vectors, query) => {
      const expected = vectors
        .map((each, key) => ({ key, score: each.reduce((sum, value, n) => sum + value * query[n], 0) }))
        .filter(({ score }) => score > 0).sort((a, b) => b.score - a.score).slice(0, 50);
      const byKey = new Map(vectors.map((each, key) => [key, Float32Array.from(each)]));
      assert.deepEqual(nearest(byKey, Float32Array.from(query)), expected.map(({ key }) => key));
    }),
    { seed: 18, numRuns: 40 },
  );
});

Deno.test("a host that takes small batches, and refuses one text, embeds all the others", async () => {
  const { search, warnings, embedded } = indexOf(50, {
    onEmbed(texts) {
      if (texts.length <= 10 && !texts.includes("13")) return;
      throw new LLMProviderError("Too long.", { code: "provider_rejected" });
    },
  });
  assert.deepEqual([await search("12"), await search("14"), embedded.length], [["12"], ["14"], 49]);
  assert.deepEqual(warnings, ["A text in the knowledge is searched by words alone: Too long."]);
});

Deno.test("what was embedded before a failure is used, and is not embedded again", async () => {
  let batches = 0;
  const { search, warnings, embedded } = indexOf(100, {
    onEmbed(_texts, purpose) {
      if (purpose === "document" && ++batches === 2) throw new Error("Down.");
    },
  });
  assert.deepEqual([await search("99"), embedded.length], [["99"], 68]);
  assert.match(warnings.join(), /^Part of the knowledge .* lab\/m failed: Down/);
  assert.deepEqual([await search("50"), embedded.length], [["50"], 100]);
});

Deno.test("a host that hangs is given up on, but a search that is cancelled fails", async () => {
  const onEmbed = (_texts, _purpose, signal) => untilAborted(signal);
  const { search, warnings } = indexOf(3, { onEmbed, patienceMs: 5 });
  assert.deepEqual(await search("1"), []);
  await assert.rejects(search("1", AbortSignal.abort(new Error("Cancelled"))), /Cancelled/);
  assert.deepEqual(warnings, [
    "The knowledge is searched by words alone, as lab/m failed: no answer in 5 ms.",
  ]);
});
