// Stands in for a model, so that the example runs with no key.
import { textOf } from "@troupe/agents";
import { scripted } from "@troupe/agents/testing";

export default scripted(({ system, messages }) => {
  const question = textOf(messages[0].content);
  if (system.startsWith("Sort")) return { json: { topic: /refund/i.test(question) ? "refund" : "other" } };

  const results = messages.filter(({ role }) => role === "tool");
  const [order, outcome] = results.map(({ content }) => textOf(content));
  if (!order) return { calls: [["find_order", { id: question.match(/A-\d+/)?.[0] ?? "" }]] };
  if (!order.startsWith("{")) return "I cannot find that order.";

  const { id, item, total, status } = JSON.parse(order);
  if (!system.includes("refund")) return `Your ${item} is ${status}.`;
  if (!outcome) return { calls: [["refund", { id, amount: total }]] };
  return system.includes("Apologise") ? `We are sorry about the ${item}. ${outcome}` : outcome;
});
