// A control plane that takes client certificates, and kubeconfigs, proxies and gateways for it. Importing this starts it.
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, createConnection, type Server, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test, { type ExecutionContext } from "ava";
import { execa } from "execa";
import { startControlPlane } from "../../harness/control-plane.ts";
import { certificateChain } from "./certificates.ts";

export const dir = mkdtempSync(join(tmpdir(), "connect-"));
export const [certFile, keyFile] = [join(dir, "carol.crt"), join(dir, "carol.key")];
await execa`openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=carol -out ${certFile} -keyout ${keyFile}`;
export const chain = await certificateChain(dir);
export const cluster = await startControlPlane({
  apiServerArgs: [`--client-ca-file=${certFile}`, `--tls-sni-cert-key=${chain.cert},${chain.key}:chain.test`],
});
export const port = Number(new URL(cluster.url).port);
test.after.always(async () => {
  await cluster.stop();
  rmSync(dir, { recursive: true });
});

let files = 0;
export function save(content: string | Buffer | object): string {
  const file = join(dir, `file-${++files}`);
  writeFileSync(
    file,
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return file;
}

export function kubeconfigOf(user: object, server: object = {}): string {
  return save({
    clusters: [
      { name: "c", cluster: { server: cluster.url, "certificate-authority": cluster.certFile, ...server } },
    ],
    users: [{ name: "u", user }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  });
}

export const admin = { token: cluster.token };
export const EXEC_VERSION = "client.authentication.k8s.io/v1";

/** A credential plugin that logs what it is told, and answers with each status in turn. */
export function plugin(statuses: object[], more: object = {}) {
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

export async function listen(t: ExecutionContext, server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => void server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

export function tunnel(socket: Socket): void {
  const upstream = createConnection(port, "127.0.0.1").on("error", () => socket.destroy());
  socket
    .on("error", () => upstream.destroy())
    .pipe(upstream)
    .pipe(socket);
}

/** A gateway with the API server's certificate, which redirects whatever `answer` leaves unanswered. */
export async function gateway(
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
