import assert from "node:assert/strict";
import { inspect } from "node:util";
import { postgresStore } from "../../../plugins/stores/mod.ts";
import { PASSWORD, postgresTest } from "../../support/postgres.ts";

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

async function failureOf(url) {
  try {
    await (await postgresStore(url)).close();
  } catch (error) {
    assert.ok(!inspect(error).includes(PASSWORD));
    return error.message;
  }
}

postgresTest("sslmode and sslrootcert let the store connect exactly where they let psql", async (cluster) => {
  const url = await cluster.database();

  async function compare(urls) {
    const [ours, psqls] = [[], []];
    for (const each of urls) {
      ours.push([each, await failureOf(each) === undefined]);
      psqls.push([each, await cluster.sql(each, "SELECT 1").then(() => true, () => false)]);
    }
    assert.deepEqual(ours, psqls);
    return ours.filter(([, connected]) => connected).length;
  }

  assert.equal(await compare([url, ...MODES.map((mode) => `${url}?sslmode=${mode}`)]), 4);

  const { ca, otherCa } = await cluster.requireTls();
  const roots = ["", `&sslrootcert=${ca}`, `&sslrootcert=${otherCa}`];
  const urls = MODES.flatMap((mode) => roots.map((root) => `${url}?sslmode=${mode}${root}`));
  const named = `${url.replace("127.0.0.1", "localhost")}?sslmode=verify-full`;
  assert.equal(await compare([url, ...urls, ...roots.map((root) => named + root)]), 9);

  assert.match(await failureOf(named + roots[2]), /certificate that is not trusted/);
  assert.match(await failureOf(`${url}?sslmode=verify-ca`), /needs sslrootcert/);
  assert.match(await failureOf(`${url}?sslmode=required`), /must be one of/);
  assert.match(await failureOf(`${url}?sslmode=require&sslrootcert=system`), /needs sslmode=verify-full/);
  assert.match(await failureOf(`${url}?sslmode=require&sslrootcert=${ca}.missing`), /no such file/);
  assert.match(await failureOf(url.replace("@", "-wrong@")), /password authentication failed/);
});
