// A PostgreSQL server with a streaming replica, and the failover from one to the other.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../../support/cli.ts";
import { type Cluster, startPostgres } from "../../support/postgres.ts";
import { linkTo } from "./link.ts";

/** For so long before a crash, nothing reaches the replica. */
const LAG_MS = 400;

export type Servers = Awaited<ReturnType<typeof startServers>>;

export async function startServers({ synchronous = true } = {}) {
  let primary = await startPostgres();
  /** Where clients are sent. */
  let front = primary;
  let replica: Awaited<ReturnType<typeof follow>> | undefined;

  async function follow(leader: Cluster) {
    const link = await linkTo(() => leader.url);
    const cluster = await startPostgres({ replicaOf: link.url });
    const ask = (text: string) => leader.sql(leader.url, text);
    if (synchronous) await ask("ALTER SYSTEM SET synchronous_standby_names = '*'");
    const written = await ask("SELECT pg_current_wal_lsn() FROM pg_reload_conf()");
    const isFollowing = `SELECT 1 FROM pg_stat_replication
      WHERE state = 'streaming' AND flush_lsn >= '${written}' AND (sync_state = 'sync') = ${synchronous}`;
    await until("the replica", () => ask(isFollowing));
    return { cluster, link };
  }

  return {
    url: () => front.url,
    sql: (text: string) => front.sql(front.url, text),
    dump: () => front.dump(front.url),
    /** Adds a replica, crashes the primary, and promotes the replica after `downMs`. */
    async failOver(downMs: number, beforeCrash: () => void) {
      const { cluster, link } = replica = await follow(primary);
      link.blackhole({ forget: true });
      await sleep(LAG_MS);
      beforeCrash();
      // This crashes it.
      await primary[Symbol.asyncDispose]();
      await link[Symbol.asyncDispose]();
      await sleep(downMs / 2);
      // Clients reach it before it takes writes.
      front = cluster;
      await sleep(downMs / 2);
      await cluster.sql(cluster.url, "SELECT pg_promote()");
      [primary, replica] = [cluster, undefined];
    },
    async [Symbol.asyncDispose]() {
      for (const each of [replica?.cluster, replica?.link, primary]) await each?.[Symbol.asyncDispose]();
    },
  };
}
