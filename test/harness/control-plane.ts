import { generateKeyPairSync, randomUUID } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { execa, type ResultPromise } from "execa";
import { field } from "../../lib/json/json.ts";
import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import { connect } from "../../lib/kube/connect.ts";
import { Discovery } from "../../lib/kube/discovery/discovery.ts";
import { applyManifests, grantView, type Manifests } from "./apply.ts";
import { kubeAssets } from "./assets.ts";
import { Daemons, freePort } from "./daemons.ts";
import { type Etcd, startEtcd } from "./etcd.ts";
import { linkPrograms } from "./programs.ts";

export type ControlPlaneOptions = {
  /** Starts kube-controller-manager with these, such as `namespace`. envtest's archive lacks that program. */
  controllers?: string[];
  apiServerArgs?: string[];
};

type Env = Record<string, string | undefined>;
export type RunOptions = { input?: string; reject?: boolean; env?: Env; cwd?: string };

export type ControlPlane = {
  url: string;
  /** Holds the logs, and is removed by `stop`. */
  dir: string;
  /** The administrator's, with no namespace. */
  kubeconfig: string;
  token: string;
  /** The serving certificate followed by its authority's, and the serving key. */
  certFile: string;
  keyFile: string;
  /** KUBECONFIG, a cache of its own, and a PATH that starts with kubectl and the built programs. */
  env: Env;
  client: KubeClient;
  discovery: Discovery;
  etcd: Etcd;
  /** The real kubectl, in `env`. `kubectl(["reconcile", …])` runs the built plugin. */
  kubectl(args: string[], options?: RunOptions): ResultPromise;
  apply(manifests: Manifests, options?: { fieldManager?: string }): Promise<KubeObject[]>;
  writeKubeconfig(user: object, options?: { namespace?: string; server?: string }): string;
  /** Both create the account, and its namespace, where missing. They grant nothing. */
  serviceAccountToken(namespace: string, name: string): Promise<string>;
  serviceAccountKubeconfig(namespace: string, name: string, options?: { server?: string }): Promise<string>;
  /** The user `viewer`, who has the `view` role as aggregated from the ClusterRoles that exist by now. */
  viewerKubeconfig(options?: { namespace?: string; server?: string }): Promise<string>;
  /** Kills the API server, runs `whileDown`, and starts it again on the same port and data. */
  restartApiServer(whileDown?: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
};

/** etcd and kube-apiserver, with RBAC, on loopback. They end with `stop()`, or else with this process. */
export async function startControlPlane(options: ControlPlaneOptions = {}): Promise<ControlPlane> {
  const assets = await kubeAssets();
  // A second try, since another control plane may take a port between our probe and our use of it.
  for (let triesLeft = 2; ; triesLeft--) {
    const dir = await mkdtemp(join(tmpdir(), "control-plane-"));
    const daemons = new Daemons(dir);
    try {
      return await start(assets, dir, daemons, options);
    } catch (error) {
      await daemons.stop();
      if (triesLeft === 0 || !/address already in use/.test(String(error))) throw error;
    }
  }
}

async function start(
  assets: string,
  dir: string,
  daemons: Daemons,
  options: ControlPlaneOptions,
): Promise<ControlPlane> {
  const etcd = await startEtcd(daemons, assets);
  const port = await freePort();
  const url = `https://127.0.0.1:${port}`;
  const certFile = join(dir, "certs", "apiserver.crt");
  const [token, viewerToken] = writeSecrets(dir);
  const writeKubeconfig: ControlPlane["writeKubeconfig"] = (user, { namespace, server = url } = {}) =>
    saveKubeconfig(dir, { server, "certificate-authority": certFile }, user, namespace);
  const kubeconfig = writeKubeconfig({ token });
  const startApiServer = (): ReturnType<Daemons["start"]> =>
    daemons.start(
      join(assets, "kube-apiserver"),
      [...apiServerArgs(port, etcd), ...(options.apiServerArgs ?? [])],
      () => isReady(kubeconfig),
    );
  let apiServer = await startApiServer();
  if (options.controllers) await startControllers(daemons, assets, kubeconfig, options.controllers);
  await linkPrograms(join(dir, "bin"));
  const client = await connect({ kubeconfig, namespace: "default" }, { userAgent: "harness" });
  const discovery = new Discovery(client);
  const env = {
    KUBECONFIG: kubeconfig,
    KUBECACHEDIR: join(dir, "cache"),
    KUBERC: "off",
    // Else kubectl, when run in a pod, falls back to that pod's cluster and namespace.
    KUBERNETES_SERVICE_HOST: "",
    // Node parses that file at every start, and loopback has no use for it.
    NODE_EXTRA_CA_CERTS: "",
    PATH: [join(dir, "bin"), assets, process.env.PATH].join(delimiter),
  };
  return {
    url,
    dir,
    kubeconfig,
    token,
    certFile,
    keyFile: join(dir, "certs", "apiserver.key"),
    env,
    client,
    discovery,
    etcd,
    writeKubeconfig,
    kubectl: (args, run = {}) =>
      execa(join(assets, "kubectl"), args, { ...run, env: { ...env, ...run.env } }),
    apply: (manifests, { fieldManager } = {}) => applyManifests(client, discovery, manifests, fieldManager),
    serviceAccountToken: (namespace, name) => accountToken(client, namespace, name),
    serviceAccountKubeconfig: async (namespace, name, { server } = {}) =>
      writeKubeconfig({ token: await accountToken(client, namespace, name) }, { namespace, server }),
    async viewerKubeconfig(where) {
      await grantView(client, discovery, "viewer");
      return writeKubeconfig({ token: viewerToken }, where);
    },
    async restartApiServer(whileDown) {
      await apiServer.stop();
      await whileDown?.();
      apiServer = await startApiServer();
    },
    async stop() {
      client.close();
      await daemons.stop();
    },
  };
}

function writeSecrets(dir: string): [admin: string, viewer: string] {
  const [admin, viewer] = [randomUUID(), randomUUID()];
  writeFileSync(join(dir, "tokens.csv"), `${admin},admin,1,system:masters\n${viewer},viewer,2\n`);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  writeFileSync(join(dir, "accounts.key"), privateKey.export({ type: "sec1", format: "pem" }));
  return [admin, viewer];
}

function saveKubeconfig(dir: string, cluster: object, user: object, namespace?: string): string {
  const file = join(dir, `kubeconfig-${randomUUID()}`);
  const config = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "test", cluster }],
    users: [{ name: "test", user }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test", namespace } }],
    "current-context": "test",
  };
  writeFileSync(file, JSON.stringify(config, undefined, 2), { mode: 0o600 });
  return file;
}

function apiServerArgs(port: number, etcd: Etcd): string[] {
  return [
    `--etcd-servers=${etcd.url}`,
    `--secure-port=${port}`,
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    // The `kubernetes` Service may not point at loopback.
    "--endpoint-reconciler-type=none",
    "--cert-dir=certs",
    "--service-cluster-ip-range=10.96.0.0/16",
    "--token-auth-file=tokens.csv",
    "--authorization-mode=RBAC",
    "--service-account-key-file=accounts.key",
    "--service-account-signing-key-file=accounts.key",
    "--service-account-issuer=https://kubernetes.default.svc",
    // No controller makes the `default` accounts that this plugin demands of every pod.
    "--disable-admission-plugins=ServiceAccount",
    "--allow-privileged",
  ];
}

async function isReady(kubeconfig: string): Promise<boolean> {
  const client = await connect({ kubeconfig, requestTimeout: "10" }, { userAgent: "harness" });
  try {
    await client.transport.bytes({ method: "GET", path: "/readyz" });
    return Boolean(await client.request({ path: "/api/v1/namespaces/default" }));
  } finally {
    client.close();
  }
}

async function startControllers(
  daemons: Daemons,
  assets: string,
  kubeconfig: string,
  names: string[],
): Promise<void> {
  const program = join(assets, "kube-controller-manager");
  if (!existsSync(program))
    throw new Error(`${assets} has no kube-controller-manager: use conda-forge's kubernetes-server`);
  const args = [
    `--kubeconfig=${kubeconfig}`,
    `--controllers=${names.join(",")}`,
    "--leader-elect=false",
    "--secure-port=0",
  ];
  // Controllers are level-based, so nothing needs to wait for them.
  await daemons.start(program, [...args, "--flex-volume-plugin-dir=flex"], async () => true);
}

async function accountToken(client: KubeClient, namespace: string, name: string): Promise<string> {
  const ensure = (path: string, name: string): Promise<unknown> =>
    client.request({ method: "POST", path, body: { metadata: { name } } }).catch((error) => {
      if (error.reason !== "AlreadyExists") throw error;
    });
  const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
  await ensure("/api/v1/namespaces", namespace);
  await ensure(accounts, name);
  const body = { spec: { expirationSeconds: 7 * 24 * 3600 } };
  return String(
    field(
      await client.request({ method: "POST", path: `${accounts}/${name}/token`, body }),
      "status",
      "token",
    ),
  );
}
