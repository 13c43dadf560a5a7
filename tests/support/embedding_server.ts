// Embeddings on loopback, in the shapes of OpenAI, Gemini and Vertex AI. Each text counts as 10 tokens.
// deno-lint-ignore-file no-explicit-any
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const TOPICS = [
  /refund|money back|reimburs/i,
  /parcel|shipping|delivery/i,
  /\btea\b|drink|lapsang|coffee/i,
  /\bcat\b|\bpet\b|animal/i,
];

/** A stand-in for meaning: one number for each topic that the text touches. */
export const topicsOf = (text: string) => TOPICS.map((topic) => Number(topic.test(text)));

/** `answer` may return a `status`, `headers` and `body` to send instead, or a promise that holds the reply up. */
export async function startEmbeddingServer({ vectorOf = topicsOf, answer }: any = {}) {
  const requests: any[] = [];
  const server = createServer(async (incoming, response) => {
    const body: any = await json(incoming).catch(() => undefined);
    if (!body) return;
    const texts = body.input ?? body.instances?.map(({ content }) => content) ??
      (body.requests ?? [body]).map(({ content }) => content.parts[0].text);
    const request = { n: requests.length, path: incoming.url, headers: incoming.headers, body, texts };
    requests.push(request);
    const { status = 200, headers, body: reply = replyTo(request, status) } = await answer?.(request) || {};
    response.writeHead(status, { "content-type": "application/json", ...headers });
    response.end(typeof reply === "string" ? reply : JSON.stringify(reply));
  });

  function replyTo({ body, texts }, status) {
    if (status !== 200) return { error: { message: "Scripted failure." } };
    const vectors = texts.map((text) => vectorOf(text, body.model));
    const tokens = texts.length * 10;
    if (body.instances) {
      return {
        predictions: vectors.map((values) => ({ embeddings: { values, statistics: { token_count: 10 } } })),
      };
    }
    if (body.content) {
      return { embedding: { values: vectors[0] }, usageMetadata: { promptTokenCount: tokens } };
    }
    if (body.requests) {
      return {
        embeddings: vectors.map((values) => ({ values })),
        usageMetadata: { promptTokenCount: tokens },
      };
    }
    // Only the index says which text a vector is for.
    const data = vectors.map((embedding, index) => ({ index, embedding })).reverse();
    return { data, usage: { prompt_tokens: tokens } };
  }

  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${(server.address() as any).port}`,
    requests,
    /** The texts that were sent since this was last called. */
    takeTexts: () => requests.splice(0).flatMap(({ texts }) => texts),
    [Symbol.asyncDispose]() {
      server.closeAllConnections();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
