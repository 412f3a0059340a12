import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Daemons, freePort } from "./daemons.ts";

export type Etcd = {
  url: string;
  /** Drops all history. The API server's watch cache keeps its own until it restarts, or is turned off. */
  compact(): Promise<void>;
  /** Stores an object past the API server, which would not let it have an old `creationTimestamp`. */
  put(key: string, object: object): Promise<void>;
};

export async function startEtcd(daemons: Daemons, assets: string): Promise<Etcd> {
  const name = randomUUID();
  const url = `http://127.0.0.1:${await freePort()}`;
  const call = async (
    path: string,
    body: object,
  ): Promise<{ header: { revision: string }; members: { name: string }[] }> => {
    const request = { method: "POST", body: JSON.stringify(body), signal: AbortSignal.timeout(30_000) };
    const response = await fetch(`${url}/v3/${path}`, request);
    if (!response.ok) throw new Error(`etcd answered ${path} with ${await response.text()}`);
    return (await response.json()) as Awaited<ReturnType<typeof call>>;
  };
  const args = [
    `--name=${name}`,
    `--data-dir=etcd-${name}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    "--listen-peer-urls=http://127.0.0.1:0",
    "--unsafe-no-fsync",
  ];
  // The name shows that the etcd on this port is ours.
  await daemons.start(
    join(assets, "etcd"),
    args,
    async () => (await call("cluster/member/list", {})).members[0]?.name === name,
  );
  return {
    url,
    async put(key, object) {
      await call("kv/put", { key: btoa(key), value: Buffer.from(JSON.stringify(object)).toString("base64") });
    },
    async compact() {
      const { header } = await call("kv/put", { key: btoa("/harness/compacted"), value: "" });
      await call("kv/compaction", { revision: header.revision, physical: true });
    },
  };
}
