import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, createConnection, createServer, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import test, { type ExecutionContext } from "ava";
import { execa } from "execa";
import { field } from "../../../lib/json/json.ts";
import type { ConnectionFlags } from "../../../lib/kube/config/settings.ts";
import { connect } from "../../../lib/kube/connect.ts";
import { printYaml } from "../../../lib/kube/yaml.ts";
import { startControlPlane } from "../../harness/control-plane.ts";
import { pluginCommand } from "../../harness/programs.ts";
import { certificateChain } from "./certificates.ts";

const dir = mkdtempSync(join(tmpdir(), "connect-"));
const [certFile, keyFile] = [join(dir, "carol.crt"), join(dir, "carol.key")];
await execa`openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=carol -out ${certFile} -keyout ${keyFile}`;
const chain = await certificateChain(dir);
const cluster = await startControlPlane({
  apiServerArgs: [`--client-ca-file=${certFile}`, `--tls-sni-cert-key=${chain.cert},${chain.key}:chain.test`],
});
const port = Number(new URL(cluster.url).port);
test.after.always(async () => {
  await cluster.stop();
  rmSync(dir, { recursive: true });
});

let files = 0;
function save(content: string | Buffer | object): string {
  const file = join(dir, `file-${++files}`);
  writeFileSync(
    file,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return file;
}

function kubeconfigOf(user: object, server: object = {}): string {
  return save({
    clusters: [
      { name: "c", cluster: { server: cluster.url, "certificate-authority": cluster.certFile, ...server } },
    ],
    users: [{ name: "u", user }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  });
}

const REVIEW = { method: "POST", path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", body: {} };

async function whoami(kubeconfig: string, flags: ConnectionFlags = {}) {
  const client = await connect({ kubeconfig, ...flags }, { userAgent: "test" });
  try {
    return field(await client.request(REVIEW), "status", "userInfo");
  } finally {
    client.close();
  }
}

const admin = { token: cluster.token };
const base64 = (file: string) => readFileSync(file).toString("base64");
const EXEC_VERSION = "client.authentication.k8s.io/v1";

/** A credential plugin that logs what it is told, and answers with each status in turn. */
function plugin(statuses: object[], more: object = {}) {
  const log = save("");
  const script = `
    const fs = require("node:fs");
    fs.appendFileSync(process.env.LOG, process.env.KUBERNETES_EXEC_INFO + "\\n");
    const runs = fs.readFileSync(process.env.LOG, "utf8").trim().split("\\n").length;
    console.log(JSON.stringify({ apiVersion: "${EXEC_VERSION}", kind: "ExecCredential", status: ${JSON.stringify(statuses)}[runs - 1] }));`;
  const exec = {
    apiVersion: EXEC_VERSION,
    command: process.execPath,
    args: ["-e", script],
    env: [{ name: "LOG", value: log }],
    interactiveMode: "Never",
    ...more,
  };
  const runs = () =>
    readFileSync(log, "utf8")
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  return { exec, runs };
}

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

async function listen(t: ExecutionContext, server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function tunnel(socket: Socket): void {
  const upstream = createConnection(port, "127.0.0.1").on("error", () => socket.destroy());
  socket
    .on("error", () => upstream.destroy())
    .pipe(upstream)
    .pipe(socket);
}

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

// The rest start the built plugin, so that they also hold the executable, whose TLS and HTTP are Bun's.

type Env = Record<string, string>;
const STATUS = ["status", "namespace/default", "-o", "name"];

function status(KUBECONFIG: string, env: Env = {}, cwd = dir) {
  const all = { ...cluster.env, HOME: dir, KUBERC: "", KUBECONFIG, ...env };
  return execa(...pluginCommand(STATUS), { env: all, cwd, reject: false });
}

/** The real kubectl and the plugin both connect, or else both fail, the plugin with `refusal`. */
async function likeKubectl(t: ExecutionContext, KUBECONFIG: string, env: Env = {}, refusal?: RegExp) {
  const [ours, theirs] = await Promise.all([
    status(KUBECONFIG, env),
    cluster.kubectl(["get", "--raw", "/api/v1/namespaces/default"], {
      env: { KUBECONFIG, ...env },
      reject: false,
    }),
  ]);
  t.is(theirs.exitCode, refusal ? 1 : 0, `kubectl: ${theirs.stderr}`);
  t.is(ours.stdout, refusal ? "" : "namespace/default", ours.stderr);
  t.regex(ours.stderr, refusal ?? /^$/);
}

const trusting = (file?: string) =>
  kubeconfigOf(admin, { "tls-server-name": "chain.test", "certificate-authority": file });
const plain = readFileSync(kubeconfigOf(admin), "utf8");
const carol = { "client-certificate": certFile, "client-key": keyFile };
const carolAsPem = {
  clientCertificateData: readFileSync(certFile, "utf8"),
  clientKeyData: readFileSync(keyFile, "utf8"),
};
mkdirSync(join(dir, "roots"));
writeFileSync(join(dir, "roots/ours.pem"), readFileSync(chain.root));
const UNTRUSTED = /check the certificate authority/;

for (const [what, kubeconfig, env, refusal] of [
  ["a kubeconfig with CR line ends", save(printYaml(JSON.parse(plain)).replaceAll("\n", "\r"))],
  ["an intermediate authority", trusting(chain.intermediate)],
  ["the root above an intermediate", trusting(chain.root)],
  ["an authority in the system's bundle", trusting(), { SSL_CERT_FILE: chain.root }],
  ["an authority in the system's folder", trusting(), { SSL_CERT_DIR: join(dir, "roots") }],
  ["an authority that nobody trusts", trusting(), {}, UNTRUSTED],
  ["another authority than the kubeconfig's", trusting(certFile), { SSL_CERT_FILE: chain.root }, UNTRUSTED],
  ["a certificate for another name", kubeconfigOf(admin, { "tls-server-name": "other.test" }), {}, UNTRUSTED],
  [
    "a certificate for another address",
    kubeconfigOf(admin, { "tls-server-name": "127.0.0.2" }),
    {},
    UNTRUSTED,
  ],
  [
    "insecure-skip-tls-verify",
    kubeconfigOf(admin, { "certificate-authority": "", "insecure-skip-tls-verify": true }),
  ],
  ["a client certificate", kubeconfigOf(carol), {}, /User "carol" cannot get/],
  [
    "a credential plugin's certificate",
    kubeconfigOf(plugin(Array(9).fill(carolAsPem))),
    {},
    /User "carol" cannot get/,
  ],
  ["impersonation of groups", kubeconfigOf({ ...admin, as: "zoë", "as-groups": ["a", "system:masters"] })],
  ["impersonation of a user", kubeconfigOf({ ...admin, as: "zoë" }), {}, /User "zoë" cannot get/],
  ["a kubeconfig in UTF-16", save(Buffer.from(`\uFEFF---\r\n${plain}`, "utf16le"))],
  ["a kubeconfig that ends in ---", save(`---\n${plain}\n---\n`)],
  ["a kubeconfig with a second document", save(`---\n${plain}\n---\ncurrent-context: other\n`)],
] as [string, string, Env?, RegExp?][]) {
  test.serial(`the plugin ${refusal ? "fails" : "connects"} as kubectl does, with ${what}`, (t) =>
    likeKubectl(t, kubeconfig, env, refusal),
  );
}

test.serial(
  "the plugin reaches an IPv6 server through an http or https proxy, and checks its certificate",
  async (t) => {
    const tls = { cert: readFileSync(chain.cert), key: readFileSync(chain.key) };
    for (const [scheme, proxy] of Object.entries({
      http: createHttpServer(),
      https: createHttpsServer(tls),
    })) {
      const asked = new Set();
      proxy.on("connect", ({ url }, socket: Socket) => {
        asked.add(url);
        socket.write("HTTP/1.1 200 OK\r\n\r\n");
        tunnel(socket);
      });
      const server = {
        server: `https://[::1]:${port}`,
        "proxy-url": `${scheme}://${await listen(t, proxy)}`,
        "certificate-authority": chain.root,
      };
      await likeKubectl(t, kubeconfigOf(admin, { ...server, "tls-server-name": "chain.test" }));
      t.deepEqual([...asked], [`[::1]:${port}`]);
      t.regex((await status(kubeconfigOf(admin, server))).stderr, UNTRUSTED);
    }
  },
);

test.serial("the plugin uses a connection again, with or without a proxy", async (t) => {
  let connections = 0;
  const counted = (socket: Socket) => {
    connections++;
    tunnel(socket);
  };
  const proxy = createHttpServer().on("connect", (_request, socket: Socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    counted(socket);
  });
  const names = Array.from({ length: 100 }, (_, index) => `namespace/absent-${index}`);
  for (const server of [
    { server: `https://${await listen(t, createServer(counted))}` },
    { "proxy-url": `http://${await listen(t, proxy)}` },
  ]) {
    connections = 0;
    const env = { ...cluster.env, KUBECONFIG: kubeconfigOf(admin, server) };
    const { stderr } = await execa(...pluginCommand(["status", ...names]), { env, reject: false });
    t.regex(stderr, /absent-99/);
    t.true(
      connections > 0 && connections < names.length / 2,
      `${connections} connections for ${Object.keys(server)}`,
    );
  }
});

test.serial("the plugin connects through a SOCKS5 proxy", async (t) => {
  let used = false;
  const proxy = createServer(async (socket) => {
    await once(socket, "data");
    socket.write(Uint8Array.of(5, 0));
    await once(socket, "data");
    socket.write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    used = true;
    tunnel(socket);
  });
  t.is(
    (await status(kubeconfigOf(admin, { "proxy-url": `socks5://${await listen(t, proxy)}` }))).stdout,
    "namespace/default",
  );
  t.true(used);
});

/** A gateway with the API server's certificate, which redirects whatever `answer` leaves unanswered. */
async function gateway(
  t: ExecutionContext,
  code: number,
  to = cluster.url,
  answer = (_response): unknown => false,
) {
  const tls = { cert: readFileSync(cluster.certFile), key: readFileSync(cluster.keyFile) };
  const front = createHttpsServer(
    tls,
    ({ url }, response) => answer(response) || response.writeHead(code, { location: to + url }).end(),
  );
  return kubeconfigOf(admin, { server: `https://${await listen(t, front)}` });
}

test.serial(
  "a redirect is followed, but takes no credential elsewhere and turns no write into a read",
  async (t) => {
    await likeKubectl(t, await gateway(t, 302));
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

test.serial("the plugin prints each of the server's warnings once", async (t) => {
  const warn = (response) =>
    void response.setHeader("warning", [
      '299 - "v1 is \\"old\\", sadly"',
      '299 - "two"',
      '110 cache "stale"',
    ]);
  t.like(await status(await gateway(t, 307, cluster.url, warn)), {
    stdout: "namespace/default",
    stderr: 'Warning: v1 is "old", sadly\nWarning: two',
  });
});

const allow = (...entries: object[]) => ({
  credentialPluginPolicy: "Allowlist",
  credentialPluginAllowlist: entries,
});
const kuberc = (policy: object) =>
  JSON.stringify({ apiVersion: "kubectl.config.k8s.io/v1beta1", kind: "Preference", ...policy });

for (const [what, text, allowed] of [
  ["no policy", kuberc({}), true],
  ["DenyAll", `---\n---\n${kuberc({ credentialPluginPolicy: "DenyAll" })}`, false],
  ["its path in the allowlist", kuberc(allow({ command: "other" }, { command: process.execPath })), true],
  ["its name in the allowlist", kuberc(allow({ name: basename(process.execPath) })), true],
  ["a namesake in the allowlist", kuberc(allow({ command: join(dir, basename(process.execPath)) })), false],
  ["an allowlist and no policy", kuberc({ credentialPluginAllowlist: [{ command: "other" }] }), false],
  ["a misspelt policy", kuberc({ credentialPluginPolicy: "denyall" }), false],
  ["a syntax error", "credentialPluginPolicy: [", false],
] as const) {
  test.serial(
    `a credential plugin ${allowed ? "runs" : "does not run"} under a kuberc with ${what}`,
    async (t) => {
      const { exec, runs } = plugin([admin]);
      const KUBERC = save(text);
      const { stderr } = await status(kubeconfigOf({ exec }), { KUBERC, PATH: dirname(process.execPath) });
      t.is(runs().length, allowed ? 1 : 0);
      t.true(allowed ? stderr === "" : stderr.includes(KUBERC), stderr);
    },
  );
}

test.serial("the kuberc in ~/.kube counts, unless KUBERC is off", async (t) => {
  const HOME = join(dir, "home");
  mkdirSync(join(HOME, ".kube"), { recursive: true });
  writeFileSync(join(HOME, ".kube/kuberc"), kuberc({ credentialPluginPolicy: "DenyAll" }));
  const kubeconfig = kubeconfigOf(plugin([admin]));
  t.regex((await status(kubeconfig, { HOME })).stderr, /may not run.*DenyAll/);
  t.is((await status(kubeconfig, { HOME, KUBERC: "off" })).exitCode, 0);
});

test.serial("the plugin reads no .env or bunfig.toml from the current folder", async (t) => {
  const folder = join(dir, "checkout");
  mkdirSync(folder);
  for (const name of [".env", ".env.local", ".env.production"])
    writeFileSync(join(folder, name), `KUBECONFIG=${cluster.kubeconfig}`);
  writeFileSync(join(folder, "bunfig.toml"), 'preload = ["./preload.js"]');
  writeFileSync(join(folder, "preload.js"), 'console.log("preloaded")');
  const { stdout, stderr } = await status(undefined, { KUBERNETES_SERVICE_HOST: "" }, folder);
  t.is(stdout, "");
  t.regex(stderr, /no cluster is configured/);
});
