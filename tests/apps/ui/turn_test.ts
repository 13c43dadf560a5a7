import assert from "node:assert/strict";
import { Turn } from "../../../apps/ui/turn.ts";
import { viewOf } from "../../../apps/view/mod.ts";

const A = "/pair#0/a#0:model#0";
const B = "/pair#0/b#0:model#0";
const delta = (key, text) => ({ type: "text.delta", key, text });
const whole = (key, text) => ({
  type: "model.completed",
  seq: 1,
  purpose: "reply",
  key,
  text,
  toolCalls: [],
});

/** What a stream would be told, for orders of events that a test cannot bring about at will. */
function told(...events) {
  const turn = new Turn("run", viewOf(undefined as never, "operator"));
  return events.flatMap((event) => [...turn.apply({ path: [], ...event })])
    .map((change) => "piece" in change ? change.piece : change.type);
}

Deno.test("a reply is held while another streams", () => {
  assert.deepEqual(
    told(delta(A, "a1"), delta(B, "b1"), whole(B, "b1b2"), delta(A, "a2"), whole(A, "a1a2")),
    ["a1", "a2", "reply.ended", "b1", "b2", "reply.ended"],
  );
});

Deno.test("a reply whose step fails is void, and makes way for the one that was held", () => {
  assert.deepEqual(
    told(delta(A, "a1"), delta(B, "b1"), { type: "step.failed", seq: 1, key: "/pair#0/a#0" }, whole(B, "b1")),
    ["a1", "reply.void", "b1", "reply.ended"],
  );
});

Deno.test("a reply whose start was missed is told anew, and deltas that come after it are dropped", () => {
  assert.deepEqual(told(delta(A, "two"), whole(A, "one two"), delta(A, "one ")), [
    "two",
    "reply.void",
    "one two",
    "reply.ended",
  ]);
});
