import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AppsV1Api, CoreV1Api, KubeConfig, V1ConfigMap } from "@kubernetes/client-node";
import test from "ava";
import * as v from "valibot";
import { connect, createOrUpdate, isDeleted, Scheme } from "../../../lib/operator/index.ts";
import { startControlPlane } from "../../harness/control-plane.ts";
import { startProxy } from "../../harness/proxy.ts";

const cluster = await startControlPlane();
const proxy = await startProxy(cluster);
const client = await connect({ kubeconfig: proxy.kubeconfig });
test.after.always(async () => {
  client.close();
  await proxy.stop();
  await cluster.stop();
});

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
const SERVICE = { apiVersion: "v1", kind: "Service" };
const named = (kind, name) => ({ ...kind, metadata: { name } });
const writes = () => proxy.requests.filter(({ method }) => method !== "GET").length;

test.serial("mutate is called with no argument, on create as on update", async (t) => {
  const calls = [];
  const set = (value) => {
    const map = named(CONFIG_MAP, "both");
    return createOrUpdate(client, map, (...args) => {
      calls.push({ args, found: map.data });
      map.data = { value };
    });
  };
  t.deepEqual([await set("a"), await set("b"), await set("b")], ["created", "updated", "unchanged"]);
  t.deepEqual(calls, [
    { args: [], found: undefined },
    { args: [], found: { value: "a" } },
    { args: [], found: { value: "b" } },
  ]);
});

test.serial("the object ends up as the server stored it, and an async mutate is awaited", async (t) => {
  const map = named(CONFIG_MAP, "filled");
  await createOrUpdate(client, map, async () => {
    await new Promise(setImmediate);
    map.data = { a: "1" };
  });
  t.deepEqual(map, await client.get(CONFIG_MAP, { name: "filled" }));
  t.deepEqual(map.data, { a: "1" });
});

test.serial("nothing is sent when nothing changed, whatever the order of keys", async (t) => {
  await client.create({ ...named(CONFIG_MAP, "same"), data: { a: "1", b: "2" } });
  const before = writes();
  const map = named(CONFIG_MAP, "same");
  t.is(
    await createOrUpdate(client, map, () => {
      map.data = { b: "2", a: "1", c: undefined };
    }),
    "unchanged",
  );
  t.is(writes(), before);
});

test.serial("mutate may not change the name or the namespace, on create or on update", async (t) => {
  await client.create(named(CONFIG_MAP, "present"));
  const before = writes();
  for (const name of ["present", "absent"]) {
    for (const key of ["name", "namespace"]) {
      const map = named(CONFIG_MAP, name);
      await t.throwsAsync(
        createOrUpdate(client, map, () => {
          map.metadata[key] = "other";
        }),
        { message: new RegExp(`${name}.*may not change the name, namespace`) },
      );
    }
  }
  t.is(writes(), before);
});

test.serial("an error from mutate comes through, and nothing is written", async (t) => {
  const error = new Error("no");
  const mutate = () => Promise.reject(error);
  await t.throwsAsync(createOrUpdate(client, named(CONFIG_MAP, "never"), mutate), { is: error });
  t.is(await client.get(CONFIG_MAP, { name: "never" }), undefined);
});

test.serial("a Service keeps its clusterIP and nodePort, and server defaults are no change", async (t) => {
  const set = async (app) => {
    const service = named(SERVICE, "web");
    const result = await createOrUpdate(client, service, () => {
      service.spec = { type: "NodePort", selector: { app }, ports: [{ port: 80 }] };
    });
    return { result, ip: service.spec.clusterIP, port: service.spec.ports[0].nodePort };
  };
  const { ip, port } = await set("a");
  t.regex(ip, /^10\.96\./);
  t.true(port >= 30_000);
  t.deepEqual(await set("a"), { result: "unchanged", ip, port });
  t.deepEqual(await set("b"), { result: "updated", ip, port });
});

test.serial("a Deployment whose whole spec is set again is unchanged, at the same generation", async (t) => {
  const set = async () => {
    const deployment = named({ apiVersion: "apps/v1", kind: "Deployment" }, "web");
    const labels = { app: "web" };
    const result = await createOrUpdate(client, deployment, () => {
      const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "web" }] } };
      deployment.spec = { selector: { matchLabels: labels }, template };
    });
    return [result, deployment.metadata.generation];
  };
  t.deepEqual(await set(), ["created", 1]);
  t.deepEqual(await set(), ["unchanged", 1]);
});

test.serial("a lost race to create, update or delete is retried on fresh state", async (t) => {
  const map = named(CONFIG_MAP, "raced");
  const rivals = [
    () => client.create({ ...named(CONFIG_MAP, "raced"), data: { theirs: "1" } }),
    () => client.patch(map, { data: { theirs: "2" } }),
    () => client.delete(map),
  ];
  const found = [];
  const result = await createOrUpdate(client, map, async () => {
    found.push(map.data);
    await rivals.shift()?.();
    map.data = { ...map.data, mine: "yes" };
  });
  t.deepEqual(found, [undefined, { theirs: "1" }, { theirs: "2" }, undefined]);
  t.is(result, "created");
  t.deepEqual(map.data, { mine: "yes" });
});

test.serial("concurrent writers lose no update", async (t) => {
  const increment = () => {
    const map = named(CONFIG_MAP, "counter");
    return createOrUpdate(client, map, () => {
      map.data = { n: String(Number(map.data?.n ?? 0) + 1) };
    });
  };
  await Promise.all(Array.from({ length: 8 }, increment));
  t.deepEqual((await client.get(CONFIG_MAP, { name: "counter" })).data, { n: "8" });
});

test.serial("a refusal that no retry mends is thrown at once", async (t) => {
  let calls = 0;
  const map = { ...CONFIG_MAP, metadata: { name: "lost", namespace: "nowhere" } };
  await t.throwsAsync(
    createOrUpdate(client, map, () => calls++),
    { message: /"nowhere" not found/ },
  );
  t.is(calls, 1);
});

test.serial(
  "a typed kind stays readable as unstructured, and keeps the fields that its type lacks",
  async (t) => {
    const scheme = new Scheme().register(CONFIG_MAP, v.object({ data: v.object({ known: v.string() }) }));
    const typed = await connect({ kubeconfig: cluster.kubeconfig, scheme });
    t.teardown(() => typed.close());
    await client.create({ ...named(CONFIG_MAP, "typed"), data: { known: "1", unknown: "2" } });
    const map = named(CONFIG_MAP, "typed");
    await createOrUpdate(typed, map, () => {
      map.data.known = "3";
    });
    t.deepEqual((await typed.get(CONFIG_MAP, { name: "typed" })).data, { known: "3" });
    t.deepEqual((await typed.unstructured.get(CONFIG_MAP, { name: "typed" })).data, {
      known: "3",
      unknown: "2",
    });
  },
);

test.serial(
  "an integer beyond 2^53 keeps its digits, and a change in the last one is an update",
  async (t) => {
    await cluster.apply(readFileSync("examples/bucket/crd.yaml", "utf8"));
    const set = async (retentionDays) => {
      const bucket = named({ apiVersion: "demo.example.com/v1", kind: "Bucket" }, "big");
      const result = await createOrUpdate(client, bucket, () => {
        bucket.spec = { name: "big", retentionDays };
      });
      return [result, bucket.spec.retentionDays];
    };
    t.deepEqual(await set(9007199254740992n), ["created", 9007199254740992n]);
    t.deepEqual(await set(9007199254740993n), ["updated", 9007199254740993n]);
  },
);

test.serial("client-node's KubeConfig, models and list items are accepted", async (t) => {
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromFile(cluster.kubeconfig);
  const own = await connect({ kubeconfig });
  t.teardown(() => own.close());
  const map = Object.assign(new V1ConfigMap(), { metadata: { name: "model", labels: { model: "yes" } } });
  t.is(await createOrUpdate(own, map, () => Object.assign(map, { data: { _default: "1" } })), "created");
  const selection = { namespace: "default", labelSelector: "model" };
  const [item] = (await kubeconfig.makeApiClient(CoreV1Api).listNamespacedConfigMap(selection)).items;
  t.is(item.kind, undefined);
  item.data.b = "2";
  t.deepEqual((await own.update(item)).data, { _default: "1", b: "2" });

  const labels = { model: "yes" };
  await own.create({
    apiVersion: "apps/v1",
    kind: "ControllerRevision",
    metadata: { name: "model", labels },
    data: {},
    revision: 1,
  });
  const revisions = await kubeconfig.makeApiClient(AppsV1Api).listNamespacedControllerRevision(selection);
  t.true(await own.delete(revisions.items[0]));
  await t.throwsAsync(own.delete({ metadata: { name: "model" } }), {
    message: /needs an apiVersion and a kind/,
  });
});

test.serial("the KubeConfig of a pod gives its ServiceAccount's token", async (t) => {
  const tokenFile = join(cluster.dir, "token");
  writeFileSync(tokenFile, cluster.token);
  const kubeconfig = new KubeConfig();
  kubeconfig.loadFromClusterAndUser(
    { name: "inCluster", server: cluster.url, caFile: cluster.certFile, skipTLSVerify: false },
    { name: "inClusterUser", authProvider: { name: "tokenFile", config: { tokenFile } } },
  );
  const own = await connect({ kubeconfig });
  t.teardown(() => own.close());
  t.truthy(await own.get({ apiVersion: "v1", kind: "Namespace" }, { name: "default" }));
});

test.serial("a field under client-node's name for it is refused, and not dropped", async (t) => {
  const spec = { podSelector: {}, ingress: [{ _from: [{ podSelector: {} }] }] };
  const policy = {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name: "closed" },
    spec,
  };
  await t.throwsAsync(client.create(policy), { message: /unknown field .*_from/ });
});

test.serial("watch tells a deletion from an update, also one that only a relist reveals", async (t) => {
  const stop = new AbortController();
  t.teardown(() => stop.abort());
  const labels = { watched: "yes" };
  const create = (name) => client.create({ ...CONFIG_MAP, metadata: { name, labels }, data: { name } });
  const maps = [await create("seen"), await create("unseen")];
  const watch = client
    .watch(CONFIG_MAP, { labelSelector: "watched", signal: stop.signal })
    [Symbol.asyncIterator]();
  const next = async () => {
    const { value } = await watch.next();
    return `${isDeleted(value) ? "deleted" : "changed"} ${value.data.name}`;
  };
  t.deepEqual([await next(), await next()], ["changed seen", "changed unseen"]);
  await client.delete(maps[0]);
  t.is(await next(), "deleted seen");

  proxy.stallWatches();
  await client.delete(maps[1]);
  await create("later");
  proxy.fault({ action: { status: 410 }, when: ({ watch }) => watch, times: 1 });
  proxy.resetWatches();
  t.deepEqual([await next(), await next()], ["changed later", "deleted unseen"]);
});
