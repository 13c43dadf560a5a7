// Stands in for a model, so that the example runs with no key.
import { textOf } from "@troupe/agents";
import { scripted } from "@troupe/agents/testing";

export default scripted(({ messages }) => {
  const text = textOf(messages[0].content);
  const lines = Array.from(
    text.matchAll(/^(\d+) x (\w+) +(\d+)\.(\d\d)/gm),
    ([, quantity, item, whole, part]) => ({ item, quantity: Number(quantity), cents: Number(whole + part) }),
  );
  return { json: { number: text.match(/^Invoice (\S+)/m)?.[1] ?? null, lines } };
});
