import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer, type Socket } from "node:net";
import { join } from "node:path";
import test from "ava";
import { field } from "../../../lib/json/json.ts";
import type { ConnectionFlags } from "../../../lib/kube/config/settings.ts";
import { connect } from "../../../lib/kube/connect.ts";
import {
  admin,
  certFile,
  cluster,
  dir,
  EXEC_VERSION,
  gateway,
  keyFile,
  kubeconfigOf,
  listen,
  plugin,
  port,
  save,
  tunnel,
} from "./kubeconfigs.ts";

const REVIEW = { method: "POST", path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", body: {} };

async function whoami(kubeconfig: string, flags: ConnectionFlags = {}) {
  const client = await connect({ kubeconfig, ...flags }, { userAgent: "test" });
  try {
    return field(await client.request(REVIEW), "status", "userInfo");
  } finally {
    client.close();
  }
}

const base64 = (file: string) => readFileSync(file).toString("base64");

test("a client certificate works from files, inline, from flags and from a credential plugin", async (t) => {
  const carol = { username: "carol" };
  t.like(
    await whoami(kubeconfigOf({ "client-certificate": "carol.crt", "client-key": "./carol.key" })),
    carol,
  );
  t.like(
    await whoami(
      kubeconfigOf({ "client-certificate-data": base64(certFile), "client-key-data": base64(keyFile) }),
    ),
    carol,
  );
  t.like(await whoami(kubeconfigOf({}), { clientCertificate: certFile, clientKey: keyFile }), carol);
  const { exec } = plugin([
    { clientCertificateData: readFileSync(certFile, "utf8"), clientKeyData: readFileSync(keyFile, "utf8") },
  ]);
  t.like(await whoami(kubeconfigOf({ exec })), carol);
});

test("a parsed kubeconfig takes the place of the files", async (t) => {
  const config = JSON.parse(readFileSync(kubeconfigOf(admin), "utf8"));
  const client = await connect({ kubeconfig: join(dir, "absent") }, { userAgent: "test", config });
  t.is(field(await client.request(REVIEW), "status", "userInfo", "username"), "admin");
});

test("impersonation carries the user, uid, groups and extras", async (t) => {
  const user = {
    ...admin,
    as: "zoë",
    "as-uid": "7",
    "as-groups": ["a", "b,c"],
    "as-user-extra": { "x.io/y": ["z"] },
  };
  t.deepEqual(await whoami(kubeconfigOf(user)), {
    username: "zoë",
    uid: "7",
    groups: ["a", "b,c", "system:authenticated"],
    extra: { "x.io/y": ["z"] },
  });
});

test("the server's certificate is checked against the authority and the name", async (t) => {
  const untrusted = kubeconfigOf(admin, { "certificate-authority": certFile });
  await t.throwsAsync(whoami(untrusted), { message: /check the certificate authority/ });
  t.truthy(await whoami(untrusted, { insecureSkipTlsVerify: true }));
  t.truthy(await whoami(untrusted, { certificateAuthority: cluster.certFile }));
  t.truthy(await whoami(kubeconfigOf(admin, { "tls-server-name": "kubernetes.default" })));
  await t.throwsAsync(whoami(kubeconfigOf(admin), { tlsServerName: "other.example.com" }), {
    message: /altnames/,
  });
  await t.throwsAsync(whoami(kubeconfigOf(admin), { tlsServerName: "127.0.0.2" }), { message: /altnames/ });
});

test("a credential plugin is told what kubectl tells it", async (t) => {
  const { exec, runs } = plugin([admin, admin], { provideClusterInfo: true });
  const kubeconfig = kubeconfigOf(
    { exec },
    { extensions: [{ name: "client.authentication.k8s.io/exec", extension: { audience: "a" } }] },
  );
  t.like(await whoami(kubeconfig), { username: "admin" });
  await cluster.kubectl(["get", "--raw", "/version", "--kubeconfig", kubeconfig]);
  t.like(runs()[0], { spec: { cluster: { server: cluster.url, config: { audience: "a" } } } });
  t.deepEqual(runs()[0], runs()[1]);
});

test("a credential plugin runs once for many requests, and again on expiry or refusal", async (t) => {
  const { exec, runs } = plugin([
    { ...admin, expirationTimestamp: "2001-01-01T00:00:00Z" },
    { token: "revoked" },
    admin,
  ]);
  const client = await connect({ kubeconfig: kubeconfigOf({ exec }) }, { userAgent: "test" });
  for (const expected of [1, 3, 3]) {
    await Promise.all([1, 2, 3].map(() => client.request(REVIEW)));
    t.is(runs().length, expected);
  }
});

test("--token keeps a credential plugin from running", async (t) => {
  const { exec, runs } = plugin([]);
  t.like(await whoami(kubeconfigOf({ exec }), admin), { username: "admin" });
  t.deepEqual(runs(), []);
});

const node = (script: string) => ({
  exec: { apiVersion: EXEC_VERSION, command: process.execPath, args: ["-e", script] },
});

for (const [what, kubeconfig, message, flags] of [
  ["a missing kubeconfig", join(dir, "absent"), /absent does not exist/],
  ["an empty kubeconfig", save(""), /no cluster is configured/],
  [
    "a kubeconfig that is not YAML",
    save("users:\n- token: hunter2: ["),
    /^cannot read the kubeconfig (?!.*hunter2).*: line 2: /,
  ],
  ["a kubeconfig that is a list", save("[]"), /not a kubeconfig/],
  [
    "a field of the wrong type",
    kubeconfigOf({ ...admin, as: "a", "as-groups": "b" }),
    /as-groups.* should be a list/,
  ],
  ["a missing token file", kubeconfigOf({ tokenFile: "absent" }), /cannot read .*absent \(ENOENT\)/],
  ["an empty token file", kubeconfigOf({ tokenFile: save("\n") }), /token file .* is empty/],
  ["a user with no credentials", kubeconfigOf({}), /no credentials were sent/],
  ["a token with a line break", kubeconfigOf({ token: "hunter\n2" }), /^(?!.*hunter).*token/],
  ["a certificate with no key", kubeconfigOf({ "client-certificate": certFile }), /has no key/],
  [
    "another certificate's key",
    kubeconfigOf({ "client-certificate": certFile, "client-key": cluster.keyFile }),
    /cannot use the client certificate/,
  ],
  [
    "a missing plugin",
    kubeconfigOf({ exec: { command: "./absent", installHint: "Get it\nfrom us" } }),
    /not found: Get it from us$/,
  ],
  ["a failing plugin", kubeconfigOf(node("process.exit(3)")), /failed \(exit code 3\): log in again/],
  [
    "a plugin that prints a bare token",
    kubeconfigOf(node("console.log('hunter2')")),
    /^(?!.*hunter2).*as JSON/,
  ],
  [
    "a removed auth provider",
    kubeconfigOf({ "auth-provider": { name: "gcp" } }),
    /"gcp" auth provider was removed/,
  ],
  [
    "an expired OIDC login",
    kubeconfigOf({ "auth-provider": { name: "oidc", config: { "id-token": "a" } } }),
    /OIDC login has expired/,
  ],
  ["a group with no user", kubeconfigOf(admin), /add --as/, { asGroup: ["a"] }],
  ["a bad timeout", kubeconfigOf(admin), /--request-timeout: "soon"/, { requestTimeout: "soon" }],
  ["a bad server", kubeconfigOf(admin), /is not a URL/, { server: "ftp://127.0.0.1" }],
] as const) {
  test.serial(`${what} is named in the error`, async (t) => {
    delete process.env.KUBERNETES_SERVICE_HOST;
    await t.throwsAsync(whoami(kubeconfig, flags), { name: "KubeError", message });
  });
}

test("a valid OIDC token is sent as it is", async (t) => {
  const config = { "id-token": await cluster.serviceAccountToken("default", "jwt") };
  t.like(await whoami(kubeconfigOf({ "auth-provider": { name: "oidc", config } })), {
    username: "system:serviceaccount:default:jwt",
  });
});

test("no credential is sent over plain HTTP, and a server's path is kept", async (t) => {
  const echo = createHttpServer(({ url, headers }, response) =>
    response.end(JSON.stringify({ status: { userInfo: [url, headers.authorization] } })),
  );
  const server = `http://${await listen(t, echo)}/clusters/one/`;
  t.deepEqual(await whoami(kubeconfigOf(admin, { server })), [`/clusters/one${REVIEW.path}`, null]);
});

test("proxy-url tunnels through an HTTP proxy, with its password", async (t) => {
  const seen: unknown[] = [];
  const proxy = createHttpServer().on("connect", ({ url, headers }, socket: Socket) => {
    seen.push([url, headers["proxy-authorization"]]);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    tunnel(socket);
  });
  t.like(await whoami(kubeconfigOf(admin, { "proxy-url": `http://me:p%40ss@${await listen(t, proxy)}` })), {
    username: "admin",
  });
  t.deepEqual(seen, [[`127.0.0.1:${port}`, `Basic ${btoa("me:p@ss")}`]]);
});

test("a proxy that refuses is named, without its password", async (t) => {
  const proxy = createHttpServer().on("connect", (_request, socket) =>
    socket.on("error", () => {}).end("HTTP/1.1 407 No\r\n\r\n"),
  );
  const address = await listen(t, proxy);
  const { message } = await t.throwsAsync(
    whoami(kubeconfigOf(admin, { "proxy-url": `http://me:hunter2@${address}` })),
  );
  t.true(message.includes(`through the proxy ${address}`));
  t.regex(message, /check the proxy's address and credentials/);
  t.notRegex(message, /hunter2/);
});

test("proxy-url tunnels through a SOCKS5 proxy, which resolves the name", async (t) => {
  let asked = "";
  const proxy = createServer(async (socket) => {
    await once(socket, "data");
    socket.write(Uint8Array.of(5, 0));
    asked = (await once(socket, "data"))[0].subarray(5, -2).toString();
    socket.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    tunnel(socket);
  });
  const server = {
    server: `https://localhost:${port}`,
    "tls-server-name": "kubernetes",
    "proxy-url": `socks5://${await listen(t, proxy)}`,
  };
  t.like(await whoami(kubeconfigOf(admin, server)), { username: "admin" });
  t.is(asked, "localhost");
});

test.serial(
  "a redirect is followed, but takes no credential elsewhere and turns no write into a read",
  async (t) => {
    t.like(await whoami(await gateway(t, 307)), { username: "admin" });
    await t.throwsAsync(whoami(await gateway(t, 302)), { message: /would drop the POST/ });
    for (const to of [`https://localhost:${port}`, `http://127.0.0.1:${port}`])
      await t.throwsAsync(whoami(await gateway(t, 307, to)), {
        message: /not sent to another host or scheme/,
      });
    await t.throwsAsync(whoami(await gateway(t, 307, "")), { message: /answered 307/ });
  },
);

test("a Retry-After of more than a few seconds is waited for", async (t) => {
  let asked = 0;
  const busy = (response) => asked++ === 0 && response.writeHead(429, { "retry-after": 6 }).end();
  t.like(await whoami(await gateway(t, 307, cluster.url, busy)), { username: "admin" });
});
