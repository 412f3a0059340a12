// These start the built plugin, so that they also hold the executable, whose TLS and HTTP are Bun's.
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer, type Socket } from "node:net";
import { basename, dirname, join } from "node:path";
import test, { type ExecutionContext } from "ava";
import { execa } from "execa";
import { printYaml } from "../../../lib/kube/yaml.ts";
import { pluginCommand } from "../../harness/programs.ts";
import {
  admin,
  certFile,
  chain,
  cluster,
  dir,
  gateway,
  keyFile,
  kubeconfigOf,
  listen,
  plugin,
  port,
  save,
  tunnel,
} from "../../lib/kube/kubeconfigs.ts";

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

test.serial("the plugin follows a redirect as kubectl does", async (t) =>
  likeKubectl(t, await gateway(t, 302)),
);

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
