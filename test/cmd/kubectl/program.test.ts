import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { parseAllDocuments } from "yaml";
import { VERSION } from "../../../cmd/kubectl/version.ts";
import { type RunOptions, startControlPlane } from "../../harness/control-plane.ts";
import { freePort } from "../../harness/daemons.ts";
import { pluginCommand } from "../../harness/programs.ts";
import { configMaps, crdOf, crdVersion, customType, namespaceOf, objectOf } from "../../lib/kube/fixtures.ts";

const cluster = await startControlPlane();
await cluster.apply([
  namespaceOf("prod"),
  ...["alpha", "also", "beta"].map((name) => objectOf(configMaps, name)),
  objectOf(configMaps, "live", { namespace: "prod" }),
]);

const run = (args: string[], options: RunOptions = {}) =>
  execa(...pluginCommand(args), {
    reject: false,
    ...options,
    env: { ...cluster.env, ...options.env },
  });

const stopped = `https://127.0.0.1:${await freePort()}`;
const powerless = await cluster.serviceAccountKubeconfig("default", "powerless");
test.after.always(() => cluster.stop());

for (const [what, args, message, env] of [
  [
    "no kubeconfig",
    ["cm"],
    /no cluster is configured: set KUBECONFIG/,
    { KUBECONFIG: join(cluster.dir, "absent") },
  ],
  [
    "a stopped cluster",
    ["cm", "--server", stopped],
    /cannot reach the cluster at .*\(connection refused\): check/,
  ],
  ["an expired login", ["cm", "a", "b", "--token", "expired"], /login may have expired, so log in again/],
  [
    "a forbidden read",
    ["cm", "alpha"],
    /powerless" cannot get resource "configmaps".*ask a cluster administrator/,
    { KUBECONFIG: powerless },
  ],
  ["an unknown type", ["confgmaps"], /no resource type "confgmaps": did you mean "configmaps"\?/],
  ["a missing object", ["cm/absent"], /configmaps "absent" not found in the namespace "default"/],
  ["a file with no objects", ["-f", "/dev/null"], /no objects in \/dev\/null/],
  ["a name with terminal controls", ["cm", "a\u001b[2J\u202e"], /"a\\u001b\[2J\\u202e" not found/],
] as const) {
  test.serial(`${what} gives one clear line, and exit code 1, or 2 from diff`, async (t) => {
    for (const [command, exitCode] of Object.entries({ status: 1, diff: 2 })) {
      const result = await run([command, ...args], { env });
      t.like(result, { exitCode, stdout: "" });
      t.regex(result.stderr, /^error: .+$/);
      t.regex(result.stderr, message);
    }
  });
}

for (const [line, message] of Object.entries({
  statu: /unknown command 'statu'.*Did you mean status/,
  "status --bogus": /unknown option '--bogus'.*kubectl reconcile status --help/,
  "status -n": /argument missing/,
  "-n prod": /name a command/,
  "status cm a -A": /use -n instead of -A/,
})) {
  test.serial(`"${line}" is a usage error`, async (t) => {
    const { exitCode, stderr } = await run(line.split(" "));
    t.is(exitCode, 2);
    t.regex(stderr, /^error: .+$/);
    t.regex(stderr, message);
  });
}

test.serial("help and the version need no cluster", async (t) => {
  const env = { KUBECONFIG: cluster.dir };
  t.like(await run(["--version"], { env }), { exitCode: 0, stdout: VERSION });
  for (const args of [[], ["help", "status"], ["status", "-h"]]) {
    const { exitCode, stdout } = await run(args, { env });
    t.is(exitCode, 0);
    t.regex(stdout, /^Usage: kubectl reconcile.*--kubeconfig/s);
  }
});

test.serial("standard flags may come before the command", async (t) => {
  t.is((await run(["-n", "prod", "status", "cm", "-o=name"])).stdout, "configmap/live");
});

test.serial(
  "a cached version that is no longer served fails once, not until the cache expires",
  async (t) => {
    const type = customType("Mover");
    await cluster.apply([crdOf(type), objectOf(type, "a")]);
    const status = () => run(["status", "movers", "-o", "name"]);
    t.is((await status()).exitCode, 0);
    await cluster.apply(
      crdOf(type, [crdVersion("v1", { served: false }), crdVersion("v2", { storage: false })]),
    );
    t.regex((await status()).stderr, /has nothing at .*\/v1\//);
    t.is((await status()).stdout, "mover.kube.example.com/a");
  },
);

test.serial("a closed pipe ends it quietly", async (t) => {
  const running = run(["status", "cm"]);
  running.stdout.destroy();
  const { exitCode, stderr } = await running;
  t.is(exitCode, 141);
  t.notRegex(stderr, /error|EPIPE/i);
});

test.serial(
  "long output reaches a slow pipe whole, and output that cannot be written is an error",
  async (t) => {
    const items = Array.from({ length: 3000 }, (_, index) => objectOf(configMaps, `map-${index}`));
    const file = join(cluster.dir, "many.json");
    writeFileSync(file, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
    const inShell = (script: string, ...args: string[]) =>
      execa("bash", ["-o", "pipefail", "-c", script, "bash", ...pluginCommand(args).flat()], {
        env: cluster.env,
        reject: false,
      });
    const status = ["status", "--local", "-f", file, "-o", "json"];
    // The reader takes one byte, and then leaves the pipe full for a while.
    const slowly = "{ dd bs=1 count=1 2>/dev/null; sleep 0.5; cat; }";
    t.is(JSON.parse((await inShell(`"$@" | ${slowly}`, ...status)).stdout).items.length, items.length);
    const absent = items.map(({ metadata }) => `cm/${metadata.name}`).slice(0, 1500);
    t.is(
      (await inShell(`"$@" 2>&1 | ${slowly}`, "status", ...absent)).stdout.split("\n").length,
      absent.length,
    );
    t.is((await inShell('"$@" | head -1', ...status)).exitCode, 141);
    for (const args of [["crds"], ["--help"], status]) {
      const { exitCode, stderr } = await inShell('"$@" 1</dev/null', ...args);
      t.is(exitCode, 1);
      t.regex(stderr, /cannot write the output/);
    }
  },
);

test.serial("NO_COLOR turns colour off", async (t) => {
  const coloured = async (env: RunOptions["env"]) =>
    (await run(["status", "cm"], { env })).stdout.includes("\u001b[");
  t.true(await coloured({ FORCE_COLOR: "1", NO_COLOR: "" }));
  t.false(await coloured({ FORCE_COLOR: "1", NO_COLOR: "1" }));
});

test.serial("HTTPS_PROXY carries requests for a server that is not on loopback", async (t) => {
  const asked = new Set();
  const proxy = createHttpServer().on("connect", ({ url }, socket) => {
    asked.add(url);
    socket.on("error", () => {}).end("HTTP/1.1 403 No\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => proxy.close());
  const env = {
    HTTPS_PROXY: `127.0.0.1:${(proxy.address() as AddressInfo).port}`,
    NO_PROXY: "",
    no_proxy: "",
  };
  t.regex(
    (await run(["status", "cm", "--server", "https://cluster.invalid:6443"], { env })).stderr,
    /through the proxy/,
  );
  t.deepEqual([...asked], ["cluster.invalid:6443"]);
});

test.serial("an expired OIDC token is refreshed, and saved for kubectl", async (t) => {
  const jwt = (claims: object) =>
    [{ alg: "RS256" }, claims, "x"]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
  let fresh = "";
  const issuer = createServer(
    { cert: readFileSync(cluster.certFile), key: readFileSync(cluster.keyFile) },
    (request, response) => {
      const answer =
        request.url === "/token"
          ? { access_token: "a", token_type: "bearer", id_token: fresh, refresh_token: "second" }
          : { issuer: url, token_endpoint: `${url}/token` };
      response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
    },
  );
  await once(issuer.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => issuer.close());
  const url = `https://127.0.0.1:${(issuer.address() as AddressInfo).port}`;
  fresh = jwt({ iss: url, aud: "cli", sub: "ann", iat: 1, exp: 2 ** 32 });
  const config = {
    "client-id": "cli",
    "idp-issuer-url": url,
    "idp-certificate-authority": cluster.certFile,
    "id-token": jwt({ exp: 1 }),
    "refresh-token": "first",
  };
  const KUBECONFIG = cluster.writeKubeconfig({ "auth-provider": { name: "oidc", config } });
  writeFileSync(KUBECONFIG, `# mine\n${readFileSync(KUBECONFIG)}\n---\n`);
  // The API server does not trust this issuer, so it refuses the new token too.
  t.regex((await run(["status", "cm"], { env: { KUBECONFIG } })).stderr, /refused your credentials/);
  const saved = readFileSync(KUBECONFIG, "utf8");
  t.regex(saved, /^# mine/);
  t.like(parseAllDocuments(saved)[0].toJS().users[0].user["auth-provider"].config, {
    "id-token": fresh,
    "refresh-token": "second",
  });
  await t.notThrowsAsync(cluster.kubectl(["config", "view", "--kubeconfig", KUBECONFIG]));
});

for (const [line, expected] of Object.entries({
  sta: ["status", ":4"],
  "status --all-n": ["--all-namespaces", ":4"],
  "status --kubec": ["--kubeconfig", ":4"],
  "status -o w": ["wide", ":4"],
  "status --output=j": ["json", ":4"],
  "status -f ": [":0"],
  "status --context ": ["test", ":4"],
  "status -An pr": ["prod", ":4"],
  "status deploy": ["deployments.apps", ":4"],
  "status pods,configm": ["pods,configmaps", ":4"],
  "status cm al": ["alpha", "also", ":4"],
  "status -o name cm alpha ": ["also", "beta", ":4"],
  "status cm -n prod ": ["live", ":4"],
  "status cm/alpha cm/al": ["cm/also", ":4"],
  "status nothings ": [":4"],
  "status --token expired cm ": [":4"],
})) {
  test.serial(`kubectl completes "${line}"`, async (t) => {
    const { stdout } = await cluster.kubectl(["__complete", "reconcile", ...line.split(" ")]);
    t.deepEqual(
      String(stdout)
        .split("\n")
        .map((candidate) => candidate.split("\t")[0]),
      expected,
    );
  });
}
