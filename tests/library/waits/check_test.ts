import assert from "node:assert/strict";
import { probe, teamWith } from "../../support/team.ts";
import { FULFIL, shop } from "./support.ts";

Deno.test("check warns of each step and tool that an undo cannot take back", async () => {
  await using troupe = await shop(FULFIL);
  const tools = [probe("post"), probe("pay", { undo() {} }), probe("read", { readOnly: true })];
  troupe.member("helper", { tools });
  troupe.sequential("sale", [troupe.member("boss", { canCall: ["helper"] })], { undo: true });
  troupe.sequential("plain", ["mail", "helper"]);
  const { errors, warnings } = await troupe.check();
  assert.deepEqual(errors, []);
  assert.deepEqual(warnings.map(({ path, message }) => [path.join("."), message.split(" is ")[0]]).sort(), [
    ["workflows.fulfil.undo", 'The step "mail"'],
    ["workflows.sale.undo", 'The tool "post"'],
  ]);
});

Deno.test("a chart shows what each wait is for, and which edges are for errors", async () => {
  await using troupe = await shop(`${FULFIL}
  - { name: nap, type: wait, for: 1h }
  - { name: desk, type: graph, entry: fulfil, edges: [{ from: fulfil, to: nap, on_error: true }] }`);
  const diagram = await troupe.diagram("desk");
  for (const words of [/for the signal carrier, at most 3d/, /for 1h/, /error/]) assert.match(diagram, words);
});

const nap = (keys) => `\n  - { name: nap, type: wait, ${keys} }`;
const scheduled = (keys) => `${nap("for: 1h")}\nschedules:\n  - { name: s, ${keys} }`;

for (
  const [yaml, line, message] of [
    ...["soon", "-1h", "3 weeks", "90", "1h30m", "99999d"].map((
      time,
    ) => [nap(`for: ${time}`), 2, /duration/]),
    [nap("signal: go, timeout: never"), 2, /timeout: Expected a duration/],
    [nap("signal: go, for: 1h"), 2, /takes "timeout"/],
    [nap("for: 1h, timeout: 1h"), 2, /Only a wait for a signal/],
    [nap("description: Naps."), 2, /Add "for"/],
    [scheduled('run: nap, cron: "61 * * * *"'), 4, /cron: .* is not a cron line/],
    [scheduled('run: nap, cron: "0 2 * *"'), 4, /five fields/],
    [scheduled('run: nap, cron: "0 0 30 2 *"'), 4, /never comes/],
    [scheduled('run: nap, cron: "0 2 * * *", timezone: Mars/Base'), 4, /timezone: .*Mars\/Base/],
    [scheduled('run: nip, cron: "0 2 * * *"'), 4, /"nip".*"nap"/],
  ]
) {
  Deno.test(`${yaml.split("- ").at(-1)} is an error at load, by line`, async () => {
    const { problems } = await shop(yaml).then(() => assert.fail("It loaded."), (error) => error);
    assert.deepEqual(problems?.map((problem) => problem.line), [line]);
    assert.match(`${problems[0].path.join(".")}: ${problems[0].message}`, message);
  });
}

Deno.test("a bad duration in code is refused before anything runs", async () => {
  await using troupe = await teamWith([]);
  for (
    const bad of [troupe.wait("nap", { for: "soon" }), troupe.member("clerk", { approvalTimeout: "2 days" })]
  ) {
    await assert.rejects(troupe.run(bad, "Go").result, { code: "config_invalid", message: /duration/ });
  }
  assert.deepEqual(await troupe.runs.list(), []);
});
