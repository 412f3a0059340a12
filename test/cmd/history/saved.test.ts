// What `--local` does with the objects that it has read.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import test from "ava";
import { execa } from "execa";
import { pluginCommand } from "../../harness/programs.ts";

const object = (apiVersion, kind, name, namespace, more = {}) => ({
  apiVersion,
  kind,
  metadata: { name, namespace, creationTimestamp: "2020-01-01T00:00:00Z" },
  ...more,
});
const OBJECTS = [
  object("v1", "Service", "web", "shop"),
  object("v1", "Service", "db", "data"),
  object("example.com/v1", "Octopus", "paul", "shop"),
  object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "octopi.example.com", undefined, {
    spec: { group: "example.com", names: { kind: "Octopus", plural: "octopi", shortNames: ["oct"] } },
  }),
];

const local = (words, objects = OBJECTS, path = "-") =>
  execa(...pluginCommand([...words.split(" "), "--local", "-f", path]), {
    input: path === "-" ? JSON.stringify(objects) : undefined,
    reject: false,
  });

test("short names, a CRD's own names and -n pick among saved objects", async (t) => {
  t.is((await local("status svc -n data -o name")).stdout, "service/db");
  t.is((await local("status oct,octopi.v1.example.com -o name")).stdout, "octopus.example.com/paul");
  t.regex((await local("status -n shpo")).stderr, /no namespace shpo; they have shop and data/);
});

test("objects whose uids were all blanked alike still have their own owners and Events", async (t) => {
  const uid = "00000000-0000-0000-0000-000000000000";
  const blanked = (kind, name, owner, more = {}) => {
    const made = object("example.com/v1", kind, name, "shop", more);
    const ownerReferences = owner && [{ apiVersion: "example.com/v1", kind: "Pool", name: owner, uid }];
    return { ...made, metadata: { ...made.metadata, uid, ownerReferences } };
  };
  const status = { conditions: [{ type: "Ready", status: "False", reason: "Failed", message: "no disk" }] };
  const involvedObject = { kind: "Machine", namespace: "shop", name: "a-1", uid };
  const objects = [
    blanked("Pool", "a"),
    blanked("Pool", "b"),
    blanked("Machine", "a-1", "a", { status }),
    blanked("Machine", "b-1", "b"),
    object("v1", "Event", "e", "shop", { type: "Warning", message: "quota is spent", involvedObject }),
  ];
  const { stdout } = await local("status", objects);
  t.regex(stdout, /^pool\/a .*Degraded.*no disk/m);
  t.notRegex(stdout, /^(pool\/b .*Degraded|machine)/m);
  t.regex((await local("explain machine/a-1", objects)).stdout, /quota is spent/);
});

test("ages count from the newest Event or Lease", async (t) => {
  const event = object("v1", "Event", "e", "shop", { lastTimestamp: "2020-01-01T00:03:00Z" });
  const lease = object("coordination.k8s.io/v1", "Lease", "l", "shop", {
    spec: { renewTime: "2020-01-01T00:07:00.5Z" },
  });
  const { stdout, stderr } = await local("history svc/web --since 10m", [...OBJECTS, event, lease]);
  t.regex(stdout, /\n7m ago +service\/web/);
  t.regex(stderr, /As of 2020-01-01T00:07:00Z/);
  t.regex((await local("history svc/web --since 10m", [...OBJECTS, event])).stdout, /\n3m ago/);
});

test("a folder's other files are counted, and a broken one fails the command", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "local-"));
  t.teardown(() => rmSync(folder, { recursive: true }));
  const json = JSON.stringify(OBJECTS[0]);
  for (const [name, text] of Object.entries({
    "a.json": json,
    "b.json": json.slice(0, -1),
    c: "",
    "d.json": "{}",
  }))
    writeFileSync(join(folder, name), text);
  const { stdout, stderr, exitCode } = await local("status svc -o name", undefined, folder);
  t.deepEqual([stdout, exitCode], ["service/web", 1]);
  t.regex(
    stderr,
    /b.json, line 1: the JSON ends too soon.*\nPassed over 2 files with no objects: c and d.json/,
  );
});

test("a built-in kind in lower case is refused", async (t) => {
  t.regex((await local("status", [object("v1", "pod", "a")])).stderr, /Kubernetes has no pod/);
});
