import { readFile, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import test, { type ExecutionContext } from "ava";
import { field } from "../../../lib/json/json.ts";
import { connect } from "../../../lib/kube/connect.ts";
import { catalogFile } from "../../../lib/kube/discovery/catalog-cache.ts";
import { Discovery } from "../../../lib/kube/discovery/discovery.ts";
import { fetchSchema, schemaVersion } from "../../../lib/kube/discovery/openapi.ts";
import { describeResource } from "../../../lib/kube/discovery/versions.ts";
import { resourceName } from "../../../lib/kube/resource.ts";
import { startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { configMaps, crdOf, crdVersion, customType } from "./fixtures.ts";

const cluster = await startControlPlane();
const widgets = customType("Widget");
const oldWidgets = { ...widgets, version: "v1alpha1" };
const gadgets = customType("Gadget");
test.after.always(() => cluster.stop());

test.before(async () => {
  const names = { shortNames: ["wd"], categories: ["toys"] };
  await cluster.apply([
    crdOf(
      widgets,
      [crdVersion("v1alpha1", { subresources: {} }), crdVersion("v1", { storage: false })],
      names,
    ),
    crdOf(gadgets, [crdVersion("v1alpha1", { served: false }), crdVersion("v1", { storage: false })], {
      categories: ["toys"],
    }),
    // Its Service does not exist, so the API server never dials anything for it.
    {
      apiVersion: "apiregistration.k8s.io/v1",
      kind: "APIService",
      metadata: { name: "v1.broken.example.com" },
      spec: {
        group: "broken.example.com",
        version: "v1",
        groupPriorityMinimum: 100,
        versionPriority: 1,
        service: { namespace: "default", name: "absent" },
      },
    },
  ]);
  await eventually(async () => (await cluster.discovery.refresh()).broken.length > 0);
});

async function proxied(t: ExecutionContext) {
  const proxy = await startProxy(cluster);
  t.teardown(() => proxy.stop());
  return { proxy, client: await connect({ kubeconfig: proxy.kubeconfig }, { userAgent: "test" }) };
}

for (const [text, expected] of Object.entries({
  widgets: [widgets],
  WIDGET: [widgets],
  wd: [widgets],
  "wd.kube.example.com": [widgets],
  "widgets.kube": [widgets],
  "Widget.v1alpha1.kube.example.com": [oldWidgets],
  "configmaps.v1.": [configMaps],
  toys: [gadgets, widgets],
})) {
  test(`"${text}" resolves, though an aggregated API is broken`, async (t) => {
    const types = await cluster.discovery.resolve(text);
    t.deepEqual(
      types.sort((a, b) => a.kind.localeCompare(b.kind)),
      expected,
    );
  });
}

test("an unknown type gets the nearest name, and the APIs that did not answer", async (t) => {
  const message =
    /no resource type "widgts" \(not answering: broken.example.com\/v1\): did you mean "widgets"/;
  await t.throwsAsync(cluster.discovery.resolve("widgts"), { message });
  await t.throwsAsync(cluster.discovery.resolve("gadgets.v1alpha1.kube.example.com"), {
    message: /no resource type/,
  });
  await t.throwsAsync(cluster.discovery.forKind("apps/v9", "Deployment"), {
    message: /no kind "Deployment" in apps\/v9/,
  });
});

test.serial("a server without aggregated discovery gives the same types", async (t) => {
  const { proxy, client } = await proxied(t);
  proxy.fault({ action: ({ headers }) => Object.assign(headers, { accept: "application/json" }) });
  const byName = async (discovery: Discovery) =>
    Object.fromEntries((await discovery.all()).map((entry) => [resourceName(entry), entry]));
  t.deepEqual(await byName(new Discovery(client)), await byName(new Discovery(cluster.client)));
  t.true(proxy.requests.some(({ path }) => path === "/apis/apps/v1"));
});

test("the disk cache saves every request until it misses, ages, or cannot be read", async (t) => {
  const { proxy, client } = await proxied(t);
  const cacheDir = join(cluster.dir, "own-cache");
  const file = catalogFile(cacheDir, client.server);
  const requestsFor = async (text: string) => {
    await new Discovery(client, { cacheDir }).resolve(text);
    return proxy.requests.splice(0).length;
  };
  t.is(await requestsFor("cm"), 2);
  t.is(await requestsFor("widgets"), 0);
  await cluster.apply(crdOf(customType("Newcomer", "new.example.com")));
  t.is(await requestsFor("newcomers"), 2);
  await utimes(file, new Date(), new Date(Date.now() - 7 * 3600_000));
  t.is(await requestsFor("cm"), 2);
  await writeFile(file, (await readFile(file, "utf8")).replace('"format":1', '"format":2'));
  t.is(await requestsFor("cm"), 2);
  await writeFile(file, "{");
  t.is(await requestsFor("cm"), 2);
  t.is(await requestsFor("cm"), 0);
  t.deepEqual(
    await new Discovery(client, { cacheDir: file }).resolve("cm"),
    [configMaps],
    "an unwritable cache",
  );
});

test("an account with no rights learns the storage version and its subresources", async (t) => {
  const kubeconfig = await cluster.serviceAccountKubeconfig("default", "powerless");
  const client = await connect({ kubeconfig }, { userAgent: "test" });
  const storage = { type: oldWidgets, statusSubresource: false };
  t.deepEqual(await describeResource(client, "widgets.kube.example.com"), {
    type: widgets,
    statusSubresource: true,
    versionPinned: false,
    storage,
  });
  t.deepEqual(await describeResource(client, "widgets.v1alpha1.kube.example.com"), {
    ...storage,
    versionPinned: true,
    storage,
  });
  t.is((await describeResource(client, "gadgets")).storage, undefined);
  t.deepEqual((await describeResource(client, "cm")).storage, { type: configMaps, statusSubresource: false });
  await t.throwsAsync(describeResource(client, "toys"), { message: /is a category/ });
});

test("a schema comes with its components, and a new default changes its version", async (t) => {
  const type = customType("Shape", "schema.example.com");
  const withDefault = (sides: number) =>
    crdOf(type, [crdVersion("v1", {}, { properties: { sides: { type: "integer", default: sides } } })]);
  await cluster.apply(withDefault(3));
  const { version, schema, components } = await fetchSchema(cluster.client, type);
  t.is(field(schema, "properties", "spec", "properties", "sides", "default"), 3);
  t.truthy(components["io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"]);
  t.is(await schemaVersion(cluster.client, type), version);
  await cluster.apply(withDefault(4));
  t.not(await schemaVersion(cluster.client, type), version);
  t.truthy(field((await fetchSchema(cluster.client, configMaps)).schema, "properties", "binaryData"));
  await t.throwsAsync(fetchSchema(cluster.client, { ...type, kind: "Other" }), {
    message: /no schema for Other/,
  });
});

test("the kinds of a group share one fetch of its schemas, and a second look reads only that group", async (t) => {
  const { proxy, client } = await proxied(t);
  const types = ["Ant", "Bee", "Cat"].map((kind) => customType(kind, "zoo.example.com"));
  await cluster.apply(types.map((type) => crdOf(type)));
  const look = () =>
    Promise.all(
      types.map(async (type) => {
        await describeResource(client, resourceName(type));
        return (await fetchSchema(client, type)).digest;
      }),
    );
  const paths = () => proxy.requests.splice(0).map(({ path }) => path);
  const before = await look();
  const once = ["/apis", "/openapi/v3/apis/zoo.example.com/v1"];
  t.deepEqual(
    paths().filter((path) => once.includes(path)),
    once,
  );
  t.deepEqual(await look(), before);
  t.deepEqual(
    new Set(paths()),
    new Set(["/apis/zoo.example.com", "/apis/zoo.example.com/v1", "/openapi/v3"]),
  );

  const description = 'braces } and "quotes {", é, and a last backslash \\';
  const ant = customType("Ant", "zoo.example.com");
  await cluster.apply(crdOf(ant, [crdVersion("v1", {}, { description })]));
  t.deepEqual(
    (await look()).map((digest, index) => digest === before[index]),
    [false, true, true],
  );
  t.is(field((await fetchSchema(client, ant)).schema, "properties", "spec", "description"), description);
});
