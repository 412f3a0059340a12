import test, { type ExecutionContext } from "ava";
import { connect } from "../../../lib/kube/connect.ts";
import { KubeError } from "../../../lib/kube/errors.ts";
import { startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { configMaps, crdOf, crds, customType, namespaceOf, objectOf } from "./fixtures.ts";

const cluster = await startControlPlane();
const { client } = cluster;
const widgets = customType("Widget");
test.before(() => cluster.apply([crdOf(widgets), objectOf(configMaps, "present")]));
test.after.always(() => cluster.stop());

async function proxied(t: ExecutionContext, flags = {}) {
  const proxy = await startProxy(cluster);
  const counted: object[] = [];
  const options = { userAgent: "test/1", onRequest: (info: object) => counted.push(info) };
  const client = await connect({ kubeconfig: proxy.kubeconfig, namespace: "default", ...flags }, options);
  t.teardown(() => proxy.stop());
  return { proxy, client, counted };
}

const refusal = (t: ExecutionContext, promise: Promise<unknown>) =>
  t.throwsAsync(promise, { instanceOf: KubeError });

test("an integer beyond 2^53 keeps its digits through create, get and list", async (t) => {
  const spec = { size: 9007199254740993n, text: "héllo ✓" };
  await client.create(widgets, objectOf(widgets, "big", {}, { spec }));
  t.deepEqual((await client.get(widgets, { name: "big" }))?.spec, spec);
  t.deepEqual((await client.list(widgets, { fieldSelector: "metadata.name=big" }))[0]?.spec, spec);
});

test("get gives undefined for an absent object, and throws for an absent type or version", async (t) => {
  t.is(await client.get(widgets, { name: "absent" }), undefined);
  t.is(await client.get(configMaps, { namespace: "nowhere", name: "absent" }), undefined);
  for (const type of [
    customType("Nothing"),
    customType("Widget", "other.example.com"),
    { ...widgets, version: "v9" },
  ]) {
    const error = await refusal(t, client.get(type, { name: "absent" }));
    t.is(error.status, 404);
    t.regex(error.message, /CRD/);
  }
});

test("get throws once the object's CRD is deleted", async (t) => {
  const type = customType("Doomed");
  await cluster.apply([crdOf(type), objectOf(type, "a")]);
  await client.delete(crds, { name: "doomeds.kube.example.com" });
  t.is(
    await eventually(() =>
      client.get(type, { name: "a" }).then(
        () => 0,
        (error) => error.status === 404 && 404,
      ),
    ),
    404,
  );
});

test("a 404 from a gateway, or about another object, is not absence", async (t) => {
  const { proxy, client } = await proxied(t);
  const about = (details: object) =>
    JSON.stringify({ kind: "Status", code: 404, reason: "NotFound", details });
  for (const body of [
    "<h1>Not Found</h1>",
    about({ name: "present", kind: "namespaces" }),
    about({ name: "b", kind: "configmaps" }),
  ]) {
    proxy.fault({ action: { status: 404, body }, times: 1 });
    t.is((await refusal(t, client.get(configMaps, { name: "present" }))).status, 404);
  }
});

test("a name stays a name in the URL", async (t) => {
  const roles = await cluster.discovery.forKind("rbac.authorization.k8s.io/v1", "Role");
  const name = "a b?watch=1#é:+";
  await client.create(roles, objectOf(roles, name));
  t.is((await client.get(roles, { name }))?.metadata.name, name);
  const { proxy, client: watched } = await proxied(t);
  for (const bad of ["", ".", "..", "present/status", "a%2Fb"]) {
    t.regex((await refusal(t, watched.delete(configMaps, { name: bad }))).message, /^invalid name/);
  }
  await refusal(t, watched.list(configMaps, { namespace: "../secrets" }));
  t.deepEqual(proxy.requests, []);
});

test("pages follow one snapshot, filter by label, and say what their items are", async (t) => {
  const labelled = ["a", "b", "c", "d", "e"].map((name) =>
    objectOf(
      configMaps,
      name,
      { namespace: "paged", labels: { odd: String("ace".includes(name)) } },
      { data: { name } },
    ),
  );
  await cluster.apply([namespaceOf("paged"), ...labelled]);
  const pages = [];
  for await (const page of client.pages(configMaps, { namespace: "paged", limit: 2 })) {
    pages.push(page);
    await client.delete(configMaps, { namespace: "paged", name: "e" });
  }
  t.deepEqual(
    pages.map(({ items }) => items.map(({ metadata }) => metadata.name)),
    [["a", "b"], ["c", "d"], ["e"]],
  );
  t.is(new Set(pages.map(({ resourceVersion }) => resourceVersion)).size, 1);
  t.like(pages[0]?.items[0], { apiVersion: "v1", kind: "ConfigMap", data: { name: "a" } });
  const light = await client.list(configMaps, { labelSelector: "odd in (true)", metadataOnly: true });
  t.deepEqual(
    light.map(({ kind, metadata, ...rest }) => [kind, metadata.name, rest]),
    [
      ["ConfigMap", "a", { apiVersion: "v1" }],
      ["ConfigMap", "c", { apiVersion: "v1" }],
    ],
  );
});

test("a large answer is the same with and without compression", async (t) => {
  const data = { text: "é✓".repeat(100_000) };
  await client.create(configMaps, objectOf(configMaps, "large", {}, { data }));
  const plain = await proxied(t, { disableCompression: true });
  t.like(await client.get(configMaps, { name: "large" }), { data });
  t.like(await plain.client.get(configMaps, { name: "large" }), { data });
  t.is(plain.proxy.requests[0]?.headers["accept-encoding"], undefined);
});

test("writes honour preconditions, subresources, dry runs and strictness", async (t) => {
  const ref = { name: "written" };
  const first = await client.create(widgets, objectOf(widgets, ref.name, {}, { spec: { a: 1 } }));
  t.is((await refusal(t, client.create(widgets, objectOf(widgets, ref.name)))).reason, "AlreadyExists");
  await client.patch(widgets, ref, { status: { ok: true } }, { type: "merge", subresource: "status" });
  t.like(await refusal(t, client.replace(widgets, first)), { status: 409, reason: "Conflict" });
  await client.patch(widgets, ref, [{ op: "add", path: "/spec/b", value: 2 }], { type: "json" });
  const applied = objectOf(widgets, ref.name, {}, { spec: { a: 5 } });
  t.is((await refusal(t, client.patch(widgets, ref, applied, { type: "apply" }))).status, 409);
  t.like(await client.patch(widgets, ref, applied, { type: "apply", force: true, dryRun: true }), {
    spec: { a: 5 },
  });
  t.regex(
    (await refusal(t, client.patch(widgets, ref, { typo: 1 }, { type: "merge", strict: true }))).message,
    /typo/,
  );
  t.like(await client.get(widgets, ref), { spec: { a: 1, b: 2 }, status: { ok: true } });
  t.is((await refusal(t, client.delete(widgets, ref, { preconditions: { uid: "other" } }))).status, 409);
  t.true(await client.delete(widgets, ref, { preconditions: { uid: first.metadata.uid } }));
  t.false(await client.delete(widgets, ref));
});

test("Retry-After is obeyed a bounded number of times, and every request is counted", async (t) => {
  const { proxy, client, counted } = await proxied(t);
  proxy.fault({ action: { status: 429, retryAfter: 0 }, times: 2 });
  t.truthy(await client.create(configMaps, objectOf(configMaps, "throttled")));
  t.deepEqual(
    counted.splice(0),
    [429, 429, 201].map((status) => ({ method: "POST", status })),
  );
  const lift = proxy.fault({ action: { status: 429, retryAfter: 0 } });
  t.is((await refusal(t, client.list(configMaps))).status, 429);
  t.is(counted.splice(0).length, 11);
  lift();
  proxy.fault({ action: { status: 503, retryAfter: 3600 } });
  t.like(await refusal(t, client.list(configMaps)), { status: 503, details: { retryAfterSeconds: 3600 } });
  t.is(counted.length, 1);
});

test("a read is repeated after a reset, but a write whose reply was lost is not", async (t) => {
  const { proxy, client } = await proxied(t);
  proxy.fault({ action: "lose-reply", times: 1 });
  t.like(await refusal(t, client.create(configMaps, objectOf(configMaps, "lost"))), {
    status: 0,
    reason: "Unreachable",
  });
  proxy.fault({ action: "reset", times: 1 });
  t.truthy(await client.get(configMaps, { name: "lost" }));
  t.deepEqual(
    proxy.requests.map(({ method }) => method),
    ["POST", "GET", "GET"],
  );
});

test("a silent server runs into the request timeout", async (t) => {
  const { proxy, client } = await proxied(t, { requestTimeout: "200ms" });
  proxy.fault({ action: "stall" });
  const error = await refusal(t, client.list(configMaps));
  t.like(error, { status: 0, reason: "Timeout" });
  t.regex(error.message, /within 0.2s/);
});

test("aborting, or closing the client, ends a request in flight", async (t) => {
  const { proxy, client } = await proxied(t, { requestTimeout: "0" });
  proxy.fault({ action: "stall" });
  const controller = new AbortController();
  const reason = new Error("enough");
  const aborted = t.throwsAsync(client.list(configMaps, { signal: controller.signal }), { is: reason });
  const closed = refusal(t, client.list(configMaps));
  await eventually(() => proxy.requests.length === 2);
  controller.abort(reason);
  await aborted;
  client.close();
  t.is((await closed).reason, "Closed");
  t.is(proxy.requests.length, 2);
});

test("an answer that is not JSON is called that, and not quoted", async (t) => {
  const { proxy, client } = await proxied(t);
  proxy.fault({ action: { status: 200, body: "<html>hunter2</html>" } });
  const { reason, message } = await refusal(t, client.list(configMaps));
  t.is(reason, "BadResponse");
  t.notRegex(message, /hunter2/);
});

test("JSON that is not a list or an object is not taken for an empty list, a missing object or a write", async (t) => {
  const { proxy, client } = await proxied(t);
  for (const body of ["{}", ""]) {
    proxy.fault({ action: { status: 200, body }, times: 4 });
    t.is((await refusal(t, client.delete(configMaps, { name: "present" }))).reason, "BadResponse");
    t.is((await refusal(t, client.create(configMaps, { metadata: { name: "new" } }))).reason, "BadResponse");
    t.is((await refusal(t, client.list(configMaps))).reason, "BadResponse");
    t.is((await refusal(t, client.get(configMaps, { name: "present" }))).reason, "BadResponse");
  }
});
