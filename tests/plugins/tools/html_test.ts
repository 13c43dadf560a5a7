import assert from "node:assert/strict";
import { htmlToText } from "../../../plugins/tools/web/html.ts";

Deno.test("a page with a tag named constructor is read like any other", () => {
  assert.equal(
    htmlToText("<p>Call <Constructor a=1>new</constructor> <constructor/>first.").text,
    "Call new first.",
  );
});
