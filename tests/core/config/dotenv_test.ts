import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { parseDotenv } from "../../../core/config/dotenv.ts";
import { assertLines, load } from "./support.ts";

Deno.test(".env takes the forms that shells and editors write", () => {
  const { values, warnings } = parseDotenv(
    [
      "# note",
      "  export A = one two  # note",
      "B=x#y=z",
      "C= # empty",
      'D="a\\nb \\"c\\" \\d # kept" # note',
      "E='two\nlines \\n'",
      "F: colon",
      "G=“curly”",
      "oops sk-secret",
      'H="open',
      "B2=#hash",
    ].join("\n"),
    ".env",
  );
  assert.deepEqual(values, {
    A: "one two",
    B: "x#y=z",
    C: "",
    D: 'a\nb "c" \\d # kept',
    E: "two\nlines \\n",
    F: "colon",
    G: "curly",
    B2: "#hash",
  });
  assertLines(warnings, [/^\.env:10:1: .*NAME=value\.$/, /^\.env:11:1: .*closing quote/]);
});

Deno.test("a .env that PowerShell saved is read, and a folder named .env is not", async () => {
  const saved = await load({
    "agents.yaml": "agents: []",
    ".env": Buffer.from("\uFEFFA=é\r\nB=2\r\n", "utf16le"),
  });
  assert.deepEqual(saved.dotenv, { A: "é", B: "2" });
  const folder = await load({ "agents.yaml": "agents: []", ".env/pyvenv.cfg": "" });
  assert.deepEqual([folder.dotenv, folder.warnings], [{}, []]);
});

Deno.test("any value survives being quoted, whatever lines stand around it", () => {
  const value = fc.string({ unit: fc.constantFrom(..."a \"'\\\n#=$é`n") });
  const noise = fc.constantFrom("", "# A=1", "   ", "not a pair");
  fc.assert(
    fc.property(fc.dictionary(fc.stringMatching(/^[A-Z]\w{0,5}$/), value), noise, (values, between) => {
      const lines = Object.entries(values).map(([name, text]) =>
        `${name}="${text.replace(/["\\]/g, "\\$&")}"`
      );
      assert.deepEqual(parseDotenv(lines.join(`\n${between}\n`), ".env").values, { ...values });
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("any text reads as a .env, with warnings on lines that exist", () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(..."AB= \"'\\\n#:", "export "), maxLength: 60 }),
      (text) => {
        for (const { line } of parseDotenv(text, ".env").warnings) {
          assert.match(
            text.split("\n")[line - 1],
            /\S/,
          );
        }
      },
    ),
    { seed: 2, numRuns: 1000 },
  );
});

Deno.test("words and stock passwords in .env are no credentials, unless a server is given them", async () => {
  const ordinary = [
    "postgres",
    "password",
    "changeme",
    "Password123!",
    "minioadmin",
    "development",
    "localhost",
    "elasticsearch",
    "wordpress",
    "rabbitmq",
    "keycloak",
    "mysecretpassword",
    "your-api-key-here",
    "DISABLED",
  ];
  const real = [
    "sk-live-0123456789",
    "hunter2hunter2",
    "correcthorsebatterystaple",
    "correct-horse",
    "kqzvbmxw",
    "aBcDeFiGo",
    "postgres-9f2",
    "deadbeefdeadbeef",
  ];
  const lines = [...ordinary, ...real].map((value, index) => `N${index}_PASSWORD=${value}`);
  const env = [...lines, "DATABASE_URL=postgres://postgres:postgres@db/shop"].join("\n");
  assert.deepEqual((await load({ "agents.yaml": "agents: []", ".env": env })).secrets, real);
  const server = 'agents: []\nmcp_servers: { db: { command: db, env: { PGPASSWORD: "${N0_PASSWORD}" } } }';
  assert.deepEqual((await load({ "agents.yaml": server, ".env": env })).secrets, [...real, "postgres"]);
});
