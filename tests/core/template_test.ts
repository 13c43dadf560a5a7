import assert from "node:assert/strict";
import { loadCel } from "../../core/team/expression.ts";
import { parseTemplate } from "../../core/team/template.ts";

await loadCel();

function render(source: string, more = {}) {
  const missing = [];
  const bindings = { vars: { given: "x", none: null, user: {} }, input: "", last: "", steps: {}, ...more };
  return [parseTemplate(source)(bindings, (name) => missing.push(name)), ...missing];
}

Deno.test("a variable that was never given is empty, and is reported by name", () => {
  assert.deepEqual(render('{{ vars.a }}|{{ vars["first-name"] }}|{{ vars.b.c + 1 }}|{{ vars.given }}'), [
    "|||x",
    "a",
    "first-name",
    "b",
  ]);
});

Deno.test("what is guarded, optional, null or no variable is not reported", () => {
  const source = '{{ vars.?a.orValue("-") }}{{ vars.given + (has(vars.a) ? vars.a : "!") }}' +
    "{{ vars.none }}{{ vars.user.name }}{{ steps.skipped }}";
  assert.deepEqual(render(source), ["-x!"]);
});

Deno.test("labels is a template's name only in a run that has labels", () => {
  const source = "{{labels}} {{ labels.tenant }} {{ labels | join }} {{ labels {{ vars.given }}";
  const typed = "{{labels}} {{ labels.tenant }} {{ labels | join }} {{ labels x";
  assert.deepEqual(render(source), [typed]);
  assert.deepEqual(render(source, { labels: {} }), [typed]);
  assert.deepEqual(render(source, { labels: { tenant: "acme" } }), [
    '{"tenant":"acme"} acme {{ labels | join }} {{ labels x',
  ]);
  assert.deepEqual(render('{{ vars.given + labels.?tenant.orValue("?") }}'), ["x?"]);
});
