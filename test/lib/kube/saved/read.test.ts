import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import test from "ava";
import { create, Header } from "tar";
import { MAX_FILE_BYTES, MAX_LOG_BYTES, MAX_UNPACKED_BYTES } from "../../../../lib/kube/saved/limits.ts";
import { readSaved } from "../../../../lib/kube/saved/read.ts";
import { printYaml } from "../../../../lib/kube/yaml.ts";

const meta = (name, more = {}) => ({
  name,
  namespace: "shop",
  uid: `${name}-uid`,
  resourceVersion: "7",
  ...more,
});
const pod = { apiVersion: "v1", kind: "Pod", metadata: meta("web-1") };
const widget = { apiVersion: "example.com/v1", kind: "Widget", metadata: meta("gear") };
const json = (value) => `${JSON.stringify(value, undefined, 4)}\n`;
const listOf = ({ apiVersion, kind, ...item }) => ({
  kind: `${kind}List`,
  apiVersion,
  metadata: {},
  items: [item],
});
const dumped = (container, log) =>
  `==== START logs for container ${container} of pod shop/web-1 ====\n${log}==== END logs for container ${container} of pod shop/web-1 ====\n`;
const APP = { namespace: "shop", pod: "web-1", container: "app" };
const LOG = '{"kind": "Pod", "level": "fatal"\n---\npanic: no database\n';

function folderOf(t, files) {
  const root = mkdtempSync(join(tmpdir(), "saved-"));
  t.teardown(() => rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, "in", name)), { recursive: true });
    writeFileSync(join(root, "in", name), content);
  }
  return join(root, "in");
}

function archiveOf(folder, name = "in.tar.gz") {
  const file = join(dirname(folder), name);
  create({ file, cwd: dirname(folder), gzip: name.endsWith("gz"), sync: true }, ["in"]);
  return file;
}

const withoutType = ({ apiVersion: _, kind: __, ...rest }) => rest;
const managed = { metadata: meta("probe", { managedFields: [{ apiVersion: "v1" }] }) };
const fileOf = (t, content) => join(folderOf(t, { file: content }), "file");
const timed = (log) => log.replace(/^(?=.)/gm, "2027-01-01T00:00:00.123456789Z ");
const gathered = "must-gather.local.1/image-sha256-0/namespaces/shop";

const LAYOUTS = {
  "a cluster-info dump": {
    files: {
      "nodes.json": json({ kind: "NodeList", apiVersion: "v1", metadata: {}, items: null }),
      "shop/pods.json": json(listOf(pod)),
      "shop/._pods.json": Buffer.from([0, 5, 22, 7, 0xff]),
      "shop/widgets.yaml": printYaml(listOf(widget)),
      "shop/web-1/logs.txt": dumped("setup", "done\n") + dumped("app", LOG),
    },
    passedOver: ["._pods.json"],
    log: LOG,
  },
  "a dump's stream": {
    files: { "dump.txt": json(listOf(pod)) + dumped("app", LOG) + json(listOf(widget)) },
    passedOver: [],
    log: LOG,
  },
  "a must-gather": {
    files: {
      "must-gather.local.1/timestamp": "2027-01-01 00:00:00 +0000 UTC",
      "must-gather.local.1/event-filter.html": "<html>apiVersion metadata",
      "must-gather.local.1/audit.log": '{"kind":"Event","apiVersion":"audit.k8s.io/v1","metadata":{}}\n',
      [`${gathered}/core/pods.yaml`]: `---\n${printYaml({ ...listOf(pod), items: [pod] })}`,
      [`${gathered}/example.com/widgets/gear.yaml`]: `---\n${printYaml(widget)}`,
      [`${gathered}/pods/web-1/web-1.yaml`]: `---\n${printYaml(pod)}`,
      [`${gathered}/pods/web-1/app/app/logs/current.log`]: timed(LOG),
      [`${gathered}/pods/web-1/app/app/logs/previous.insecure.log`]: timed("earlier\n"),
      [`${gathered}/pods/web-1/app/app/logs/previous.log`]: "",
    },
    passedOver: ["audit.log", "event-filter.html", "timestamp"],
    log: LOG,
    previous: "earlier\n",
  },
  "a support bundle": {
    files: {
      "cluster-info/cluster_version.json": json({ string: "v1.34.0" }),
      "cluster-resources/resources.json": json([
        { kind: "APIResourceList", apiVersion: "v1", resources: [] },
      ]),
      "version.yaml":
        "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\nspec:\n  versionNumber: v1\n",
      "probe/probe.json": json(managed),
      "probe/probe-events.json": json({ metadata: {}, items: [managed] }),
      "cluster-resources/pods-errors.json": json(["forbidden"]),
      "cluster-resources/pods/shop.json": json(listOf(pod)),
      "cluster-resources/pods/logs/shop/web-1/app.log": LOG,
      "cluster-resources/pods/logs/shop/web-1/app-previous.log": "earlier\n",
      "cluster-resources/custom-resources/widgets.example.com/shop.json": json([widget]),
      "cluster-resources/custom-resources/widgets.example.com/shop.yaml": `${printYaml([widget])}  host: ***HIDDEN***:80\n`,
    },
    passedOver: [
      "cluster_version.json",
      "pods-errors.json",
      "probe-events.json",
      "probe.json",
      "resources.json",
      "version.yaml",
    ],
    log: LOG,
    previous: "earlier\n",
  },
  "a Velero backup": {
    files: {
      "metadata/version": "1.1.0",
      "resources/pods/namespaces/shop/web-1.json": JSON.stringify(pod),
      "resources/pods/v1-preferredversion/namespaces/shop/web-1.json": JSON.stringify(pod),
      "resources/widgets.example.com/alpha/namespaces/shop/gear.json": json({
        ...widget,
        apiVersion: "example.com/alpha",
      }),
      "resources/widgets.example.com/v1-preferredversion/namespaces/shop/gear.json": json(widget),
      "resources/widgets.example.com/v2/namespaces/shop/gear.json": json({
        ...widget,
        apiVersion: "example.com/v2",
      }),
    },
    passedOver: ["version"],
  },
};

for (const [layout, { files, passedOver, log, previous }] of Object.entries(LAYOUTS)) {
  test(`${layout} gives each object once, and its logs, as a folder and as an archive`, async (t) => {
    const folder = folderOf(t, files);
    for (const path of [folder, archiveOf(folder), archiveOf(folder, "in.tar")]) {
      const saved = await readSaved([path]);
      t.deepEqual(
        saved.objects.toSorted((a, b) => a.kind.localeCompare(b.kind)),
        [pod, widget],
      );
      t.deepEqual(saved.passedOver.map((name) => basename(name)).sort(), passedOver);
      t.deepEqual([saved.logs.get(APP), saved.logs.get({ ...APP, previous: true })], [log, previous]);
      t.deepEqual(saved.errors, []);
    }
  });
}

test("in an older support bundle, a file's place gives the kind of its objects", async (t) => {
  const saved = await readSaved([
    folderOf(t, {
      "cluster-resources/custom-resource-definitions.json": json({ metadata: {}, items: [managed] }),
      "cluster-resources/namespaces.json": json(managed),
      "cluster-resources/pods/shop.json": json([withoutType(pod)]),
    }),
  ]);
  t.deepEqual(
    saved.objects.map(({ kind }) => kind),
    ["CustomResourceDefinition", "Namespace", "Pod"],
  );
  t.deepEqual([saved.objects.at(-1), saved.errors], [pod, []]);
});

const stream = `${printYaml(listOf(pod))}${dumped("app", "no end of line")}---\n${printYaml(listOf(widget))}`;
for (const [form, content] of Object.entries({
  YAML: stream,
  gzip: gzipSync(stream),
  "UTF-16 with CRLF": Buffer.from(`\uFEFF${stream.replaceAll("\n", "\r\n")}`, "utf16le"),
  "a log that is not UTF-8": Buffer.from(stream.replace("of line", "of line\xe9"), "latin1"),
})) {
  test(`a dump's stream is read as ${form}`, async (t) => {
    const { objects, logs } = await readSaved([fileOf(t, content)]);
    t.deepEqual(objects, [pod, widget]);
    t.regex(logs.get(APP), /^no end of line/);
  });
}

test("an error after a log is placed in the whole file", async (t) => {
  await t.throwsAsync(readSaved([fileOf(t, `${dumped("app", "a\nb\n")}apiVersion: v1\n`)]), {
    message: /file, line 5: the object has no kind/,
  });
});

test("a marker in an object's text starts no log, and a refused request is no log", async (t) => {
  const quoting = { ...pod, spec: dumped("app", "x\n") };
  const { objects, logs } = await readSaved([
    fileOf(t, printYaml(quoting) + dumped("app", "Request log error: container is waiting to start\n")),
  ]);
  t.deepEqual([objects, logs.get(APP)], [[quoting], undefined]);
});

test("only the end of a long log is kept, in whole lines", async (t) => {
  const long = `${"a line of thirty-one characters\n".repeat(99_999)}the last one\n`;
  const folder = folderOf(t, { "pods/logs/shop/web-1/app.log": long, "logs.txt": dumped("other", long) });
  for (const path of [folder, archiveOf(folder)]) {
    const { logs } = await readSaved([path]);
    for (const kept of [logs.get(APP), logs.get({ ...APP, container: "other" })]) {
      t.regex(kept, /^a line of.*the last one\n$/s);
      t.true(kept.length <= MAX_LOG_BYTES && kept.length > MAX_LOG_BYTES - 32);
    }
  }
});

test("of two copies the newer stays, and an Event counts once in its two groups", async (t) => {
  const newer = { ...pod, metadata: meta("web-1", { resourceVersion: "10" }) };
  const again = { ...pod, metadata: meta("web-1", { uid: "another" }) };
  const event = { apiVersion: "v1", kind: "Event", metadata: meta("e") };
  const all = [pod, newer, pod, again, event, { ...event, apiVersion: "events.k8s.io/v1" }];
  t.deepEqual((await readSaved([fileOf(t, json(all))])).objects, [newer, again, event]);
});

test("a broken file of objects in a folder is an error, and the rest is read", async (t) => {
  const folder = folderOf(t, { "pods.json": json(listOf(pod)).slice(0, -30), "widget.json": json(widget) });
  symlinkSync(folder, join(folder, "circle"));
  const { objects, errors, passedOver } = await readSaved([folder]);
  t.deepEqual([objects, passedOver], [[widget], []]);
  t.regex(errors.join(), /pods.json, line \d+: the JSON ends too soon/);
});

test("an archive that is cut short is refused", async (t) => {
  const folder = folderOf(t, { "a.json": json(pod), "b.json": json({ ...widget, spec: "x".repeat(9000) }) });
  for (const name of ["in.tar", "in.tar.gz"]) {
    const whole = readFileSync(archiveOf(folder, name));
    await t.throwsAsync(readSaved([fileOf(t, whole.subarray(0, whole.length / 2))]), {
      message: /cut short/,
    });
  }
});

test("what is too large is refused by its stated size, before it is read", async (t) => {
  const sparse = fileOf(t, "");
  truncateSync(sparse, MAX_FILE_BYTES + 1);
  await t.throwsAsync(readSaved([sparse]), { message: /file: it has over 256 MiB.*give -f a part/ });
  for (const [path, size, message] of [
    ["pods.json", MAX_FILE_BYTES + 1, /over 256 MiB/],
    ["core.dump", MAX_UNPACKED_BYTES + 1, /unpacks to over 4 GiB/],
  ]) {
    const header = Buffer.alloc(1024);
    new Header({ path, size, type: "File" }).encode(header);
    await t.throwsAsync(readSaved([fileOf(t, gzipSync(header))]), { message });
  }
});

test("a compressed file is refused when it unpacks past the limit", async (t) => {
  const bomb = Buffer.concat(Array(4096).fill(gzipSync(Buffer.alloc(2 ** 20, " "))));
  await t.throwsAsync(readSaved([fileOf(t, bomb)]), { message: /over 256 MiB/ });
});

test("a zip archive is refused by its name", async (t) => {
  await t.throwsAsync(readSaved([fileOf(t, "PK\x03\x04")]), { message: /a .zip archive; unpack it/ });
});
