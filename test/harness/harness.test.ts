import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { unpackArchive } from "./assets.ts";
import { eventually } from "./eventually.ts";

test("an archive is unpacked only when its checksum is the pinned one", async (t) => {
  const dir = await mkdtemp(join(tmpdir(), "assets-"));
  await mkdir(join(dir, "controller-tools/envtest"), { recursive: true });
  await writeFile(join(dir, "controller-tools/envtest/etcd"), "program");
  const { stdout: archive } = await execa("tar", ["-czf", "-", "controller-tools"], {
    cwd: dir,
    encoding: "buffer",
  });
  const server = createServer((_request, response) => response.end(archive));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => Promise.all([server.close(), rm(dir, { recursive: true })]));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
  await t.throwsAsync(unpackArchive(url, "0".repeat(128), join(dir, "bin")), { message: /pinned checksum/ });
  t.false(existsSync(join(dir, "bin")));
  await unpackArchive(url, createHash("sha512").update(archive).digest("hex"), join(dir, "bin"));
  t.is(await readFile(join(dir, "bin/etcd"), "utf8"), "program");
});

test("servers and their folder go even when their owner is killed", async (t) => {
  const dir = await mkdtemp(join(tmpdir(), "daemons-"));
  const script = `
    const from = (name) => import(new URL(name, ${JSON.stringify(import.meta.url)}));
    const [{ Daemons }, { startEtcd }, { kubeAssets }] = await Promise.all(["daemons.ts", "etcd.ts", "assets.ts"].map(from));
    console.log((await startEtcd(new Daemons(${JSON.stringify(dir)}), await kubeAssets())).url);`;
  const owner = execa(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    reject: false,
  });
  const url = String(await once(owner.stdout, "data")).trim();
  t.true((await fetch(`${url}/version`)).ok);
  owner.kill("SIGKILL");
  await eventually(() => !existsSync(dir));
  await t.throwsAsync(fetch(`${url}/version`));
});

test("eventually gives the first truthy value, or else the last error", async (t) => {
  const values = [false, undefined, "done"];
  t.is(await eventually(() => values.shift()), "done");
  await t.throwsAsync(
    eventually(() => Promise.reject(new Error(String(6 * 7))), { timeoutMs: 0 }),
    { message: /it threw: 42/ },
  );
});
