// Stands in for a model, so that the example runs with no key.
import { textOf } from "@troupe/agents";
import { scripted } from "@troupe/agents/testing";

const usage = { inputTokens: 200, outputTokens: 100 };

export default scripted(({ system, messages }) => {
  if (system.startsWith("Copy")) {
    const text = textOf(messages[0].content);
    const amounts = text.match(/\d+\.\d\d/g)?.map(Number) ?? [];
    const total = amounts.pop() ?? null;
    return { json: { supplier: text.match(/^From: (.*)/m)?.[1] ?? null, amounts, total }, usage };
  }
  const [, invoice, problems] = system.split(/^\w+: /m);
  const { supplier, total } = JSON.parse(invoice);
  return { text: [`${supplier} bills ${total.toFixed(2)}.`, ...JSON.parse(problems)].join(" "), usage };
});
