// Stands in for a model, so that the example runs with no key. It knows one fault: a value joined into SQL.
import { textOf } from "@troupe/agents";
import { scripted } from "@troupe/agents/testing";

export default scripted(({ messages }) => {
  const results = messages.filter(({ role }) => role === "tool");
  const [skill, _cutShort, list, ...diffs] = results.map(({ content }) => textOf(content));
  if (!skill) return { calls: [["load_skill", { name: "code-review" }], ["git__diff", { path: "." }]] };
  if (list === undefined) return { calls: [["git__changed_files"]] };

  const files = list.split("\n").filter((file) => file && !file.startsWith("generated/"));
  if (diffs.length < files.length) return { calls: files.map((path) => ["git__diff", { path }]) };

  const findings = files
    .filter((_file, index) => /^\+.*SELECT.*\$\{/m.test(diffs[index]))
    .map((file) => ({ file, problem: "A value is joined into SQL. Pass it as a parameter." }));
  return { json: { verdict: findings.length ? "request_changes" : "approve", findings } };
});
