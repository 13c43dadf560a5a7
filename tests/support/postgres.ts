import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, statSync } from "node:fs";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import process from "node:process";
import { promisify } from "node:util";
import { cachedFolder } from "./cached_folder.ts";
import { until } from "./team.ts";

export const PASSWORD = "never-show-this";

/** A throw-away PostgreSQL on a loopback port. `await using` stops it and removes its files. */
export interface Cluster extends AsyncDisposable {
  /** The URL of its first database, `postgres`. */
  readonly url: string;
  /** Creates an empty database, and resolves to its URL. */
  database(): Promise<string>;
  /** Runs SQL in a database, and resolves to what psql prints. */
  sql(url: string, text: string): Promise<string>;
  /** Resolves to what pg_dump writes of a database. */
  dump(url: string): Promise<string>;
  /** Loads what pg_dump wrote into a database. */
  restore(url: string, dump: Uint8Array): Promise<void>;
  /** Starts PgBouncer in transaction mode, and resolves to a database's URL through it. */
  pooler(url: string): Promise<{ url: string } & AsyncDisposable>;
  /** Restarts it to take only TLS, certified for `localhost` by a CA of its own. Resolves to two CAs' files. */
  requireTls(): Promise<{ ca: string; otherCa: string }>;
  /** `immediate` is a crash: the next start has to recover. */
  stop(mode?: "fast" | "immediate"): Promise<void>;
  start(): Promise<void>;
  restart(mode?: "fast" | "immediate"): Promise<void>;
}

const binaries = findBinaries();

/** Whether to run the tests that need PostgreSQL. In CI they always run, and fail without it. */
export const hasPostgres = binaries !== undefined || Boolean(process.env.CI);
if (!hasPostgres) console.log("PostgreSQL is not installed, so the tests that need it are skipped.");

/** Where Debian puts it. */
const PGBOUNCER = "/usr/sbin/pgbouncer";
export const hasPooler = existsSync(PGBOUNCER) || Boolean(process.env.CI);

/** A test with a cluster of its own. */
export function postgresTest(name: string, fn: (cluster: Cluster, t: Deno.TestContext) => Promise<void>) {
  Deno.test(name, { ignore: !hasPostgres }, async (t) => {
    await using cluster = await startPostgres();
    await fn(cluster, t);
  });
}

/**
 * Only a power cut needs `fsync`, and with it a recovery can outlast the store's patience on a busy disk.
 * With `replicaOf`, a server's URL, it is a copy of that server and follows it.
 */
export async function startPostgres({ fsync = false, replicaOf = "" } = {}): Promise<Cluster> {
  if (!binaries) {
    throw new Error("PostgreSQL is not installed, and with CI set its tests may not be skipped.");
  }
  const dir = await mkdtemp(join(tmpdir(), "troupe-postgres-"));
  const data = join(dir, "data");
  // PostgreSQL refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOfPostgres("-u"), gid: idOfPostgres("-g") } : undefined;
  if (user) await chown(dir, user.uid, user.gid);
  // psql looks for certificates in its home.
  const env = { ...process.env, HOME: dir };
  const run = async (program: string, ...args: string[]) =>
    (await promisify(execFile)(join(binaries, program), args, {
      // Clients need no other user, and starting a program as one forks the whole of this process.
      ...["psql", "pg_dump"].includes(program) ? {} : user,
      cwd: dir,
      env,
      maxBuffer: Infinity,
    })).stdout.trim();

  if (replicaOf) {
    await run("pg_basebackup", "-D", data, "-d", replicaOf, "-RN", "--checkpoint=fast", "--no-manifest");
  } else {
    const flags = ["-U", "troupe", "-A", "password", "--pwfile=password", "-EUTF8", "--no-locale", "-N"];
    const recipe = [binaries, statSync(join(binaries, "initdb")).mtimeMs, flags, PASSWORD, user];
    await cachedFolder(data, recipe, async () => {
      await writeFile(join(dir, "password"), PASSWORD, { mode: 0o644 });
      await run("initdb", data, ...flags);
    });
  }
  const port = await freePort();
  const settings =
    `-p ${port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c max_connections=200 -c fsync=${fsync}`;
  const urlOf = (name: string) => `postgres://troupe:${PASSWORD}@127.0.0.1:${port}/${name}`;
  let databases = 0;

  const cluster: Cluster = {
    url: urlOf("postgres"),
    async database() {
      const name = `test_${++databases}`;
      await cluster.sql(urlOf("postgres"), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    sql: (url, text) => run("psql", "-XqAt", "-c", text, url),
    dump: (url) => run("pg_dump", url),
    async restore(url, dump) {
      const file = join(dir, crypto.randomUUID());
      await writeFile(file, dump, { mode: 0o644 });
      await run("psql", "-Xq1", "-v", "ON_ERROR_STOP=1", "-f", file, url);
    },
    async pooler(url) {
      const pooled = Object.assign(new URL(url), { port: await freePort() });
      const config = `[databases]
* = host=127.0.0.1 port=${port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${pooled.port}
unix_socket_dir =
auth_type = plain
auth_file = users
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
`;
      await writeFile(join(dir, "pooler.ini"), config, { mode: 0o644 });
      await writeFile(join(dir, "users"), `"troupe" "${PASSWORD}"\n`, { mode: 0o644 });
      const pooler = spawn(PGBOUNCER, ["-q", "pooler.ini"], { ...user, cwd: dir, stdio: "ignore" });
      const ended = once(pooler, "close");
      await until(() => cluster.sql(pooled.href, "SELECT 1").catch(() => false));
      return {
        url: pooled.href,
        [Symbol.asyncDispose]: async () => void (pooler.kill("SIGKILL"), await ended),
      };
    },
    async requireTls() {
      const certify = (name: string, ...args: string[]) => {
        const key = [
          "-newkey",
          "ec",
          "-pkeyopt",
          "ec_paramgen_curve:P-256",
          "-nodes",
          "-keyout",
          `${name}.key`,
        ];
        const request = ["req", "-x509", ...key, "-out", `${name}.crt`, "-subj", `/CN=${name}`, ...args];
        return promisify(execFile)("openssl", request, { cwd: data });
      };
      for (const name of ["ca", "other"]) await certify(name, "-addext", "keyUsage=keyCertSign");
      const extensions = ["subjectAltName=DNS:localhost", "basicConstraints=CA:FALSE"].flatMap((
        each,
      ) => ["-addext", each]);
      await certify("server", "-CA", "ca.crt", "-CAkey", "ca.key", ...extensions);
      if (user) await chown(join(data, "server.key"), user.uid, user.gid);
      if (user) await chown(join(data, "server.crt"), user.uid, user.gid);
      await writeFile(join(data, "postgresql.auto.conf"), "ssl = on\n");
      await writeFile(join(data, "pg_hba.conf"), "hostssl all all 127.0.0.1/32 password\n");
      await cluster.restart();
      return { ca: join(data, "ca.crt"), otherCa: join(data, "other.crt") };
    },
    stop: async (mode = "fast") => void await run("pg_ctl", "stop", "-D", data, "-m", mode),
    start: async () => void await run("pg_ctl", "start", "-D", data, "-l", "log", "-o", settings),
    restart: (mode) => cluster.stop(mode).then(cluster.start),
    async [Symbol.asyncDispose]() {
      if (existsSync(join(data, "postmaster.pid"))) await cluster.stop("immediate");
      await rm(dir, { recursive: true, force: true });
    },
  };
  await cluster.start();
  return cluster;
}

/** A loopback port that hangs up on everyone, for a URL that should never be opened. */
export async function deadEnd() {
  const server = createServer((socket) => socket.destroy());
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.asyncDispose]: () => new Promise<void>((resolve) => server.close(() => resolve())),
  };
}

function findBinaries(): string | undefined {
  const debian = "/usr/lib/postgresql";
  const versions = existsSync(debian) ? readdirSync(debian).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [
    ...process.env.PATH?.split(delimiter) ?? [],
    ...configuredFolder(),
    ...versions.map((version) => join(debian, version, "bin")),
  ];
  return folders.find((folder) =>
    ["initdb", "pg_ctl", "psql"].every((name) => existsSync(join(folder, name)))
  );
}

function configuredFolder(): string[] {
  try {
    return [execFileSync("pg_config", ["--bindir"], { encoding: "utf8", stdio: "pipe" }).trim()];
  } catch {
    return [];
  }
}

function idOfPostgres(flag: "-u" | "-g"): number {
  return Number(execFileSync("id", [flag, "postgres"], { encoding: "utf8" }));
}

/** Below the range of ports that systems hand out, so that nothing takes it while the server restarts. */
async function freePort(): Promise<number> {
  const server = createServer();
  const free = await new Promise((resolve) => {
    server.once("error", () => resolve(false));
    server.listen(20_000 + Math.floor(Math.random() * 10_000), "127.0.0.1", () => resolve(true));
  });
  if (!free) return freePort();
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}
