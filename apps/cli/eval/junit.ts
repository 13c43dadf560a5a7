import type { CaseReport, EvalReport } from "../../../testing/mod.ts";

export function toJUnit({ cases }: EvalReport, name: string): string {
  const errors = cases.filter(({ errored }) => errored).length;
  const failures = cases.filter(({ passed }) => !passed).length - errors;
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    "<testsuites>",
    `  <testsuite name="${escaped(name)}" tests="${cases.length}" failures="${failures}" errors="${errors}">`,
    ...cases.map((each) => `    ${testCase(each, name)}`),
    "  </testsuite>",
    "</testsuites>\n",
  ].join("\n");
}

function testCase({ id, passed, errored, failures }: CaseReport, suite: string): string {
  const tag = errored ? "error" : "failure";
  const inside = passed
    ? ""
    : `<${tag} message="${escaped(failures[0])}">${escaped(failures.join("\n"))}</${tag}>`;
  return `<testcase classname="${escaped(suite)}" name="${escaped(id)}">${inside}</testcase>`;
}

/** XML has no way to write most control characters. */
function escaped(text: string): string {
  return text.toWellFormed().replace(/(?![\t\n])[\p{Cc}\uFFFE\uFFFF]/gu, "\uFFFD")
    .replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}
