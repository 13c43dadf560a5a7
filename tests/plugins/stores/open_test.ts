import assert from "node:assert/strict";
import { inspect } from "node:util";
import { ConfigurationError } from "../../../core/data/errors.ts";
import { openStore } from "../../../plugins/stores/mod.ts";
import { deadEnd } from "../../support/postgres.ts";
import { closing, scratch } from "./fixtures.ts";

Deno.test("a location names the memory store or a file", async () => {
  using temp = scratch();
  await using file = closing(await openStore(temp.file));
  assert.deepEqual([(await openStore("memory")).location, file.location], ["memory", temp.file]);
});

Deno.test("a location that names no store is refused without showing its password", async () => {
  await using server = await deadEnd();
  // The user and the start of each password could be misread as a host and a port.
  const logins = ["hunter2#x", "hunter2/x", "/hunter2", "?hunter2", "#hunter2"].map((end) =>
    server.address + end
  );
  const urls = logins.map((login) => `postgres://${login}@${server.address}/db`);
  for (const location of ["", `mysql://ann:hunter2@${server.address}/db`, ...urls]) {
    await assert.rejects(
      openStore(location),
      (error) => error instanceof ConfigurationError && !inspect(error).includes("hunter2"),
    );
  }
});
