// Serves more apps than a control plane on a laptop could hold: discovery, lists in pages, single objects, and watches on
// which nothing happens. It is for measuring the plugin's memory, and says nothing of the time that a real server takes.
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { APP_TYPES, appObject, OBJECTS_IN_AN_APP } from "./apps.ts";

export type StandIn = { dir: string; env: Record<string, string> };

export async function withStandIn<Result>(
  objects: number,
  use: (standIn: StandIn) => Promise<Result>,
): Promise<Result> {
  const apps = objects / OBJECTS_IN_AN_APP;
  const server = createServer((request, response) => {
    const url = new URL(request.url ?? "", "http://localhost");
    if (url.searchParams.has("watch")) response.flushHeaders();
    else send(response, answer(url, apps));
  });
  server.keepAliveTimeout = 90_000;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dir = await mkdtemp(join(tmpdir(), "stand-in-"));
  const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const config = {
    clusters: [{ name: "it", cluster }],
    contexts: [{ name: "it", context: { cluster: "it" } }],
    "current-context": "it",
  };
  await writeFile(join(dir, "config"), JSON.stringify(config));
  try {
    return await use({ dir, env: { KUBECONFIG: join(dir, "config"), KUBECACHEDIR: dir } });
  } finally {
    server.closeAllConnections();
    server.close();
    await rm(dir, { recursive: true });
  }
}

/** At the level at which the API server compresses. */
function send(response: ServerResponse, body: string | undefined): void {
  if (body) response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(body, { level: 1 }));
  else response.writeHead(404).end();
}

function answer({ pathname, searchParams }: URL, apps: number): string | undefined {
  if (pathname === "/api") return discovery("v1");
  if (pathname === "/apis") return discovery("apps/v1");
  const [, namespace, plural, name] =
    /\/v1(?:\/namespaces\/([^/]+))?\/(\w+)(?:\/([^/]+))?$/.exec(pathname) ?? [];
  const type = APP_TYPES.find((each) => each.plural === plural);
  if (name) return type && appObject(type, Number(name.split("-")[1]) * type.perApp, apps).json;
  // Only the plugin's search for a cause lists a namespace, or by label.
  const total = type && !namespace ? apps * type.perApp : 0;
  const start = Number(searchParams.get("continue"));
  const end = Math.min(start + Number(searchParams.get("limit") ?? total), total);
  const items = Array.from(
    { length: end - start },
    (_, at) => type && appObject(type, start + at, apps).json,
  );
  const metadata = { resourceVersion: "1", continue: end < total ? `${end}` : undefined };
  return `{"metadata":${JSON.stringify(metadata)},"items":[${items.join(",")}]}`;
}

function discovery(apiVersion: string): string {
  const resources = APP_TYPES.filter((type) => type.apiVersion === apiVersion).map(({ kind, plural }) => ({
    resource: plural,
    scope: "Namespaced",
    responseKind: { kind },
    verbs: ["get", "list", "watch"],
    subresources: [{ subresource: "status" }],
  }));
  const name = apiVersion === "v1" ? "" : "apps";
  return JSON.stringify({ items: [{ metadata: { name }, versions: [{ version: "v1", resources }] }] });
}
