import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import test, { type ExecutionContext } from "ava";
import { execa } from "execa";
import { field, parseJson } from "../../../lib/json/json.ts";
import { parseManifests, readManifests } from "../../../lib/kube/manifests.ts";
import { printYaml } from "../../../lib/kube/yaml.ts";
import { kubeAssets } from "../../harness/assets.ts";

const head = (name: string) => `apiVersion: example.com/v1\nkind: Thing\nmetadata:\n  name: ${name}\n`;
const thing = (name: string) => ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name } });
const [a, b] = [thing("a"), thing("b")];

async function folderOf(t: ExecutionContext, files: Record<string, string | Buffer>): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "manifests-"));
  t.teardown(() => rm(folder, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    await mkdir(dirname(join(folder, name)), { recursive: true });
    await writeFile(join(folder, name), content);
  }
  return folder;
}

for (const [form, text] of Object.entries({
  "several documents": `${head("a")}---\n${head("b")}`,
  "a BOM and CRLF": `\uFEFF${head("a")}---\n${head("b")}`.replaceAll("\n", "\r\n"),
  "UTF-16 documents": Buffer.from(`\uFEFF${head("a")}---\n${head("b")}`, "utf16le"),
  "big-endian UTF-16 documents": Buffer.from(`\uFEFF${head("a")}---\n${head("b")}`, "utf16le").swap16(),
  "CR alone": `${head("a")}---\n${head("b")}`.replaceAll("\n", "\r"),
  "files with BOMs joined by cat": `\uFEFF${head("a")}---\n\uFEFF${head("b")}`,
  "empty documents and comments": `# one\n---\n---\n${head("a")}--- # two\n# nothing\n---\n${head("b")}...\n---\n`,
  "a version directive": `%YAML 1.2\n---\n${head("a")}---\n${head("b")}`,
  "a JSON List with a BOM and tabs": `\uFEFF${JSON.stringify({ apiVersion: "v1", kind: "List", items: [a, b] }, undefined, "\t")}`,
  "JSON objects in a row": `${JSON.stringify(a)}\n${JSON.stringify(b)}`,
  "JSON documents in YAML": `${JSON.stringify(a)}\n---\n${JSON.stringify(b)}`,
  "a typed list":
    "apiVersion: example.com/v1\nkind: ThingList\nitems: [{metadata: {name: a}}, {metadata: {name: b}}]",
  "nested and empty Lists": JSON.stringify({
    kind: "List",
    items: [a, { kind: "List", items: [b] }, { kind: "List", items: null }],
  }),
})) {
  test(`${form} read like a clean file`, async (t) => {
    t.deepEqual(await readManifests([join(await folderOf(t, { file: text }), "file")]), [a, b]);
  });
}

test("scalars, keys, anchors and merges are read as the real kubectl reads them", async (t) => {
  const scalars =
    `y N yes No ON off True tRUE ~ null Null 0644 0o17 08 0x1F 0X_f 0b11 -0x1 +1 1_000 1_0.5 _1 1. .5 -.5 1e3 1E-2 1e40972 1.10 00 -0
    1.2.3 12:30 2024-01-02 2024-01-02T03:04:05Z 9007199254740993 -9223372036854775808 100m 1Gi 0x "yes" '1' = é`.split(
      /\s+/,
    );
  const text = `${head("a")}spec:
  scalars:
${[...scalars, "", "!!str 12", '!!int "12"', "!!float 1", "!!binary aGk=", '"a\\tb\\u00e9"'].map((scalar) => `  - ${scalar}`).join("\n")}
  keys: {1: a, yes: b, 0x10: c, __proto__: d, constructor: e}
  base: &base {p: 1, q: 2}
  other: &other {q: 3, r: 4}
  merged: {<<: [*base, *other], p: 5}
  mergedLast: {p: 5, <<: *base}
  twice: {k: 1, k: 2}
  text: |
    one
      two
`;
  const kubectl = join(await kubeAssets(), "kubectl");
  const env = { KUBECONFIG: join(await folderOf(t, {}), "none"), KUBERC: "off" };
  const { stdout } = await execa(kubectl, ["label", "--local", "-f", "-", "a=b", "-o", "json"], {
    input: text,
    env,
  });
  t.deepEqual(parseManifests(text, "test")[0]?.spec, field(parseJson(stdout), "spec"));

  const spec = [...scalars, "0X1F", "0B11", "0O17", "+0x_1", "0_x1F", "1e_3", "1_e3", ".inf", "+.5", "<<"];
  const input = printYaml({ ...a, spec });
  const printed = await execa(kubectl, ["label", "--local", "-f", "-", "a=b", "-o", "json"], { input, env });
  t.deepEqual(field(parseJson(printed.stdout), "spec"), spec, "a text that we print stays that text");
});

test("JSON keeps big integers, and braces inside strings", (t) => {
  const text = '{"apiVersion":"v1","kind":"A","spec":{"n":9007199254740993,"s":"}\\"{\\\\"}}';
  const object = { apiVersion: "v1", kind: "A", metadata: {}, spec: { n: 9007199254740993n, s: '}"{\\' } };
  t.deepEqual(parseManifests(text + text, "test"), [object, object]);
});

test("a folder gives its manifests in order, and its subfolders' only when asked", async (t) => {
  const folder = await folderOf(t, {
    "2.yml": head("b"),
    "1.json": JSON.stringify(a),
    "notes.txt": "[",
    "1a/x.yaml": head("c"),
  });
  t.deepEqual(await readManifests([folder]), [a, b]);
  t.deepEqual(await readManifests([folder], { recursive: true }), [a, thing("c"), b]);
});

const levels = [..."bcdefghi"].map(
  (name, at) => `${name}: &${name} [${Array(9).fill(`*${"abcdefgh"[at]}`)}]`,
);

for (const [what, content, message] of [
  ["bad YAML", `${head("a")}---\n${head("b")}\tspec: 1`, /file, line 10: .*indented with a tab/],
  ["cut-off JSON", '{\n"kind": "A",\n"spec": {', /file, line 3: /],
  ["a missing kind", `${head("a")}---\n# note\napiVersion: v1`, /file, line 7: the object has no kind/],
  [
    "a missing apiVersion",
    `${JSON.stringify(a)}\n\n{"kind":"List","items":[{"kind":"A"}]}`,
    /line 3, item 1: the A has no apiVersion/,
  ],
  ["plain text", "hello", /line 1: expected a Kubernetes object/],
  ["a name that is a boolean", head("no"), /metadata.name of the Thing is not read as text; quote it/],
  ["infinity", `${head("a")}spec: .inf`, /line 5: .inf is not a JSON number/],
  ["an unknown alias", `${head("a")}spec: *gone`, /file, line \d: .*gone/],
  ["an alias inside its own anchor", `${head("a")}spec: &s {self: *s}`, /file, line \d: .*itself/],
  ["aliases nested to explode", `${head("a")}a: &a [x]\n${levels.join("\n")}`, /Excessive alias count/],
  ["Latin-1", Buffer.from(head("é"), "latin1"), /file: it is not UTF-8 text/],
] as const) {
  test(`${what} is refused, with its place`, async (t) => {
    await t.throwsAsync(readManifests([join(await folderOf(t, { file: content }), "file")]), { message });
  });
}

test("a missing file and an empty folder are refused", async (t) => {
  const folder = await folderOf(t, {});
  await t.throwsAsync(readManifests([join(folder, "gone")]), { message: /gone: no such file/ });
  await t.throwsAsync(readManifests([folder]), { message: /has no .yaml.*-R/ });
});
