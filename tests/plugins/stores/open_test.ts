import assert from "node:assert/strict";
import { inspect } from "node:util";
import { ConfigurationError } from "../../../core/errors.ts";
import { openStore } from "../../../plugins/stores/mod.ts";
import { closing, scratch } from "./fixtures.ts";

Deno.test("a location names the memory store or a file", async () => {
  using temp = scratch();
  await using file = closing(await openStore(temp.file));
  assert.deepEqual([(await openStore("memory")).location, file.location], ["memory", temp.file]);
});

Deno.test("a location that names no store is refused without showing its password", async () => {
  const passwords = ["hunter2#x", "hunter2/x", "1/hunter2", "1?hunter2", "1#hunter2"];
  const urls = passwords.map((password) => `postgres://ann:${password}@127.0.0.1/db`);
  for (const location of ["", "mysql://ann:hunter2@127.0.0.1/db", ...urls]) {
    await assert.rejects(
      openStore(location),
      (error) => error instanceof ConfigurationError && !inspect(error).includes("hunter2"),
    );
  }
});
