// What reaches the server and the command line.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { LIMIT_FLAG, pointInTime, wholeNumber } from "../../apps/cli/flags.ts";
import { Pastes } from "../../apps/cli/terminal/pastes.ts";
import { jsonOrText } from "../../apps/json.ts";
import { ListSplitter } from "../../apps/server/front_ends/list_splitter.ts";
import { createHandler } from "../../apps/server/mod.ts";
import { teamWith } from "../support/team.ts";
import type { Target } from "./fuzz.ts";

const troupe = await teamWith(() => "done", { store: "memory" });
await troupe.run(troupe.member("clerk"), "Hello", { runId: "r" });
const handler = createHandler(troupe);

/** The first line is the path, and the others are headers. What HTTP cannot carry gives nothing. */
function requestOf(text: string): Request | undefined {
  const [path, ...lines] = text.split("\n");
  try {
    return new Request(`http://localhost/${path}`, { headers: lines.map((line) => line.split(": ", 2)) });
  } catch {
    return undefined;
  }
}

function split(chunks: Uint8Array[]): string[] {
  const splitter = new ListSplitter("messages", 2 ** 20);
  return [...chunks.flatMap((chunk) => splitter.split(chunk)), splitter.rest].map(String);
}

export const APP_TARGETS: Target[] = [
  {
    name: "server.request",
    seeds: [
      "runs/r/events?follow=false&after=1\nlast-event-id: 2\norigin: http://localhost\nhost: localhost:80",
      "runs?limit=5&before=r&label=a%3Db&since=2030-01-31T00:00:00Z&status=completed\naccept: */*",
      "runs/r/requests/3\nauthorization: Bearer k",
      "usage?by=day&since=2020-01-31",
      "audit?limit=1&before=2",
    ],
    words: ["%00", "%ff", "%", "&limit=", "&until=", "0000", "99999", "../"],
    async check(text) {
      const request = requestOf(text);
      if (!request) return;
      const { status, body } = await handler(request);
      await body?.cancel();
      assert.ok(status < 500, `It answered ${status}.`);
    },
  },
  {
    name: "server.list",
    seeds: ['{"id":"a\\"[","messages":[{"parts":["é,]"]}, 7],"more":{"items":[1]}}'],
    words: ["messages"],
    refusal: /JSON/,
    check(text, cut) {
      const pieces = split([Buffer.from(text)]);
      assert.deepEqual(split(cut(Buffer.from(text))), pieces);
      const whole = JSON.parse(text.toWellFormed());
      const rest = JSON.parse(pieces.pop());
      // JSON leaves open what a key means that stands twice.
      if (!pieces.length || text.split('"messages"').length > 2) return;
      assert.deepEqual({ ...rest, messages: pieces.map((piece) => JSON.parse(piece)) }, whole);
    },
  },
  {
    name: "cli.time",
    seeds: ["2030-01-31", "2030-01-31T10:00:00.5+05:30", "1.5w"],
    words: ["9999", "0000", "24", "Z"],
    refusal: /^Give a date/,
    check(text) {
      const time = pointInTime(text);
      assert.equal(pointInTime(time), time);
    },
  },
  {
    name: "cli.value",
    seeds: ['{"order":[1234567890123456,"a"]}', "1234567890123456", "1.5e30"],
    check(text) {
      const written = JSON.stringify(jsonOrText(text));
      for (const digits of text.match(/(?<![\d.e+-])\d{16,}(?![\d.e])/g) ?? []) {
        assert.ok(written.includes(digits), "a number lost its digits");
      }
    },
  },
  {
    name: "cli.limit",
    seeds: ["max_steps=12"],
    words: ["cycle_detection", "cost_usd", "true"],
    refusal: /^(Give|Write it|The limits)/,
    check(text) {
      const limits = Object.values(LIMIT_FLAG)[0].parse(text, undefined);
      assert.deepEqual(JSON.parse(JSON.stringify(limits)), limits);
      assert.ok(Number.isSafeInteger(wholeNumber(0)(text.split("=")[1])));
    },
  },
  {
    name: "cli.paste",
    seeds: ["a\x1b[A\x1b[200~b\r\nc\x1b[201~d\x1b[200~e\x1b[201~"],
    words: ["\x1b", "\x1b[200~", "\x1b[201~"],
    check(text, cut) {
      const pastes = new Pastes();
      assert.equal(cut(text).map((chunk) => pastes.read(chunk)).join(""), new Pastes().read(text));
    },
  },
];
