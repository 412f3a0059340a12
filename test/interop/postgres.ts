import { existsSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { Daemons, freePort } from "../harness/daemons.ts";

const DEBIAN = "/usr/lib/postgresql";

export type Postgres = {
  /** The superuser's PG variables. */
  env: Record<string, string>;
  /** Returns the lines that psql prints. `as` overrides PG variables. */
  sql(statement: string, as?: Record<string, string>): Promise<string[]>;
  stop(): Promise<void>;
};

/** A PostgreSQL on loopback that asks for passwords. Its programs are Debian's, or else those on PATH. */
export async function startPostgres(): Promise<Postgres> {
  const [version] = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().reverse() : [];
  const bin = version ? join(DEBIAN, version, "bin") : (await execa("pg_config", ["--bindir"])).stdout;
  const dir = mkdtempSync(join(tmpdir(), "postgres-"));
  const daemons = new Daemons(dir);
  const port = String(await freePort());
  const env = {
    PGHOST: "127.0.0.1",
    PGPORT: port,
    PGUSER: "postgres",
    PGPASSWORD: crypto.randomUUID(),
    PGSSLMODE: "disable",
  };
  writeFileSync(join(dir, "password"), env.PGPASSWORD);
  // PostgreSQL refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) await execa("chown", ["-R", "postgres", dir]);
  const user = isRoot ? ["--reuid=postgres", "--regid=postgres", "--clear-groups"] : undefined;
  const command = (name: string, flags: string): [string, string[]] => {
    const args = ["-D", "data", ...flags.split(" ")];
    return user ? ["setpriv", [...user, join(bin, name), ...args]] : [join(bin, name), args];
  };
  const sql: Postgres["sql"] = async (statement, as) =>
    (await execa(join(bin, "psql"), ["-XAtc", statement], { env: { ...env, ...as }, lines: true })).stdout;

  const setUp = "-U postgres --pwfile=password --auth=scram-sha-256 --no-sync --no-locale -E UTF8";
  await execa(...command("initdb", setUp), { cwd: dir });
  const serve = `-F -h 127.0.0.1 -p ${port} -c unix_socket_directories=`;
  await daemons.start(...command("postgres", serve), () => sql("SELECT 1"));
  return {
    env,
    sql,
    async stop() {
      // Killing it would leave its shared memory behind.
      await execa(...command("pg_ctl", "stop -m immediate"), { cwd: dir, reject: false });
      await daemons.stop();
    },
  };
}
