import test from "ava";
import { execa } from "execa";
import { parse } from "yaml";
import { RECORD_CRD } from "../../../lib/api/crd.ts";
import { RECORD_TYPE } from "../../../lib/api/names.ts";
import { decodeRecord } from "../../../lib/record/codec.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { settle } from "../../harness/settle.ts";
import { SECRET } from "../../lib/secrets/forms.ts";
import { golden, timeless } from "./golden.ts";
import { BUCKET, BUCKET_CRD, stage } from "./stage.ts";

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(BUCKET_CRD);
});
test.after.always(() => cluster?.stop());

const itemsOf = ({ stdout }) => JSON.parse(stdout).items;

test.serial("crds prints a CRD that the server takes, and needs no cluster", async (t) => {
  const { stdout } = await cluster.kubectl(["reconcile", "crds"], { env: { KUBECONFIG: "/nonexistent" } });
  t.deepEqual(parse(stdout), RECORD_CRD);
  await cluster.kubectl(["apply", "--dry-run=server", "-f", "-"], { input: stdout });
});

test.serial("diff exits 0, 1 or 2, and shows what waits and what may be half applied", async (t) => {
  const { create, edit, run, sidecar } = await stage(t, cluster, "prod");
  await create("photos", { name: "photos-v1", password: "first-secret", users: [{ name: "alice" }] });
  t.like(await run("diff bucket/photos"), { exitCode: 2 });
  t.like(await run("diff"), {
    exitCode: 2,
    stderr: "error: name a type, such as deployments: no sidecar runs in this cluster",
  });
  const operator = await sidecar();
  await operator.reconcile("photos");
  t.like(await run("diff"), { exitCode: 0 });

  await edit("photos", { name: "photos-tmp" });
  await operator.reconcile("photos", "failed");
  const users = [{ name: "alice" }, { name: "bob", role: "reader" }];
  await edit("photos", { name: "photos-v2", password: "second-secret", users }, "argocd-controller");
  const waiting = await run("diff bucket/photos");
  t.is(waiting.exitCode, 1);
  golden(t, "diff", timeless(waiting.stdout));
  golden(t, "diff-unified", (await run("diff bucket/photos -u")).stdout);
  t.like(await run("diff -o name"), { exitCode: 1, stdout: "bucket.demo.example.com/photos" });
  for (const words of [
    "diff bucket/photos bucket/absent",
    "diff nonsense",
    "diff --nonsense",
    "diff --field-manager me",
    "diff bucket/photos --to 9",
  ]) {
    t.is((await run(words)).exitCode, 2, words);
  }

  await operator.reconcile("photos");
  const done = await run("diff bucket/photos");
  t.is(done.exitCode, 0);
  golden(t, "diff-none", done.stdout);
  golden(t, "diff-last", (await run("diff bucket/photos --to 3")).stdout);
  t.like(await run("diff bucket/photos --from 3"), { exitCode: 0 });
  t.like(itemsOf(await run("diff bucket/photos --from 2 --to 1 -o json")), [
    { result: "changes", changes: [{ path: "spec.name", old: "photos-tmp", new: "photos-v1" }] },
  ]);
});

test.serial("status -o json has the documented fields, and the hash of the sidecar's plan", async (t) => {
  const { create, edit, get, run, sidecar } = await stage(t, cluster, "contract");
  const operator = await sidecar();
  await create(
    "typed",
    { name: "typed", suspend: false, description: "x" },
    { annotations: { "demo.example.com/a": "1" } },
  );
  const first = await operator.reconcile("typed");
  await edit("typed", { tier: "cold" });
  const typed = { ...(await get("typed")), spec: { name: "typed" } };
  const { body: plan } = await operator.post("/v1/begin", { object: typed });

  const expected = {
    items: [
      {
        apiVersion: "demo.example.com/v1",
        kind: "Bucket",
        namespace: "contract",
        name: "typed",
        state: "Applying",
        health: null,
        why: "the operator is at work",
        steps: [],
        evidence: "reported",
        hash: plan.hash,
        appliedHash: first.hash,
        generation: 2,
        appliedGeneration: 1,
        changes: [{ path: "spec.tier", op: "add", new: "cold" }],
      },
    ],
    rollouts: [],
  };
  t.deepEqual(JSON.parse((await run("status bk typed -o json")).stdout), expected);
  t.deepEqual(parse((await run("status -o yaml")).stdout), expected);
  t.like(await run("status bucket/typed bucket/absent -o name"), {
    exitCode: 1,
    stdout: "bucket.demo.example.com/typed",
  });
  t.like(await run("status buckets -l no=such"), {
    exitCode: 0,
    stdout: "",
    stderr: "No resources found in contract namespace.",
  });
});

test.serial("integers beyond 2^53 are exact in every format", async (t) => {
  const { create, edit, run, sidecar } = await stage(t, cluster, "exact");
  const operator = await sidecar();
  await create("big", { name: "big", retentionDays: 9007199254740992n });
  await operator.reconcile("big");
  await edit("big", { retentionDays: 9007199254740993n });
  for (const form of ["diff", "diff -u", "status -o json", "status -o yaml", "explain", "history"]) {
    t.regex(
      (await run(`${form} bucket/big`)).stdout,
      /[^"]9007199254740992\b[^"].*[^"]9007199254740993\b/s,
      form,
    );
  }
});

test.serial("credentials are masked in every format, also where a message quotes them", async (t) => {
  const { create, edit, run, sidecar } = await stage(t, cluster, "masked");
  const operator = await sidecar();
  await create("vault", { name: "vault", password: "old-hunter2" });
  await operator.reconcile("vault");
  await edit("vault", { password: "new-hunter2" });
  await operator.reconcile("vault", "failed", { message: "the provider refused new-hunter2" });

  const forms = [
    "status -o json",
    "status -o yaml",
    "status -o wide",
    "diff",
    "diff -u",
    "diff -o json",
    "diff -o yaml",
  ];
  for (const form of [
    ...forms,
    "explain",
    "explain -o json",
    "explain -o yaml",
    "history",
    "history -o wide",
    "history -o json",
    "history -o yaml",
    "diff -o wide",
    "diff --from 1",
    "diff --from 1 -o json",
    "diff --from 1 -u",
  ]) {
    const { stdout, stderr } = await run(`${form} bucket/vault`);
    t.notRegex(stdout + stderr, /hunter2/, form);
    t.regex(stdout, /\(hidden/, form);
  }
  for (const form of ["status -o json", "diff", "diff -u", "explain"]) {
    t.regex((await run(`${form} bucket/vault --show-secrets`)).stdout, /old-hunter2.*new-hunter2/s, form);
  }
  const manifest = { apiVersion: "demo.example.com/v1", kind: "Bucket", metadata: { name: "vault" } };
  const input = JSON.stringify({ ...manifest, spec: { name: "vault", password: "next-hunter2" } });
  for (const form of ["diff", "diff -u", "diff -o json"]) {
    const { stdout } = await run(`${form} --preview -f -`, { input });
    t.notRegex(stdout, /hunter2/, form);
    t.regex(stdout, /\(hidden/, form);
  }
  const external = await run("diff bucket/vault", { env: { KUBECTL_EXTERNAL_DIFF: "diff -r" } });
  t.is(external.exitCode, 1);
  t.regex(external.stdout, /< {3}password: \(hidden, before\)\n---\n> {3}password: \(hidden, after\)/);
  t.like(await run("diff bucket/vault", { env: { KUBECTL_EXTERNAL_DIFF: "no-such-differ" } }), {
    exitCode: 2,
  });
});

test.serial("colour appears on a terminal only, and not under NO_COLOR", async (t) => {
  const { create, run } = await stage(t, cluster, "colour");
  await create("a", { name: "a" });
  const plain = { FORCE_COLOR: undefined, NO_COLOR: undefined, CI: undefined, TERM: "xterm" };
  const onTerminal = async (env: object): Promise<string> => {
    const words = ["kubectl", "reconcile", "status", "buckets", "-n", "colour"];
    const args =
      process.platform === "darwin" ? ["-q", "/dev/null", ...words] : ["-qec", words.join(" "), "/dev/null"];
    return (await execa("script", args, { env: { ...cluster.env, ...plain, ...env }, stdin: "ignore" }))
      .stdout;
  };
  t.true((await onTerminal({})).includes("\u001b[2mUnknown"));
  t.regex(await onTerminal({ NO_COLOR: "1" }), / Unknown /);
  t.regex((await run("status buckets", { env: plain })).stdout, / Unknown /);
});

test.serial("--preview shows what a manifest would change and touch, and changes nothing", async (t) => {
  const { get, run, sidecar } = await stage(t, cluster, "preview");
  await sidecar();
  const manifest = (name: string, spec: object): { input: string } => ({
    input: JSON.stringify({ apiVersion: "demo.example.com/v1", kind: "Bucket", metadata: { name }, spec }),
  });
  const old = { name: "a", tier: "cold", retentionDays: 7 };
  await cluster.kubectl(["apply", "-n", "preview", "-f", "-"], manifest("client", old));
  await cluster.kubectl(
    ["apply", "--server-side", "--field-manager=flux", "-n", "preview", "-f", "-"],
    manifest("server", old),
  );

  const next = { name: "a", retentionDays: 30, description: "new" };
  for (const name of ["client", "server"]) {
    const result = await run("diff --preview -f -", manifest(name, next));
    t.is(result.exitCode, 1);
    golden(t, "diff-preview", result.stdout.replace(name, "NAME"));
    t.is((await run("diff --preview -f -", manifest(name, old))).exitCode, 0);
    t.deepEqual((await get(name)).spec, old);
  }
  t.like(itemsOf(await run("diff --preview -o json -f -", manifest("new", old))), [
    { groups: ["storage", "access"] },
  ]);
  t.is(await get("new"), undefined);
  const invalid = await run("diff --preview -f -", manifest("client", { name: "a", teir: "x" }));
  t.is(invalid.exitCode, 2);
  t.regex(invalid.stderr, /bucket\/client: .*teir/);
  const secret = {
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "s" },
    stringData: { config: "hunter2" },
  };
  const refused = await run("diff --preview -f -", { input: JSON.stringify(secret) });
  t.like(refused, {
    exitCode: 2,
    stdout: "secret/s: cannot tell\nA Secret is previewed only with --show-secrets.",
  });
});

test.serial("--preview of a built-in kind gives what kubectl apply then does", async (t) => {
  const { run } = await stage(t, cluster, "builtin");
  const kubectl = (words: string, input?: string) =>
    cluster.kubectl([...words.split(" "), "-n", "builtin"], { input });
  const ports = ["TCP", "UDP"].map((protocol) => ({ containerPort: 53, protocol }));
  const container = (name: string, ...variables: string[]) => ({
    name,
    image: name,
    ports,
    env: variables.map((variable) => ({ name: variable, value: "1" })),
  });
  const deployment = (containers: object[], volumes: object[], more: object): string => {
    const labels = { app: "web" };
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, volumes } },
      ...more,
    };
    return JSON.stringify({ apiVersion: "apps/v1", kind: "Deployment", metadata: { name: "web" }, spec });
  };
  const first = deployment([container("web", "A", "B")], [{ name: "data" }], { minReadySeconds: 5 });
  await kubectl("apply -f -", first);
  await kubectl("set env deployment/web BY_HAND=1");
  t.is((await run("diff --preview -f -", { input: first })).exitCode, 0);

  const input = deployment(
    [container("web", "C", "A"), container("proxy", "D")],
    [{ name: "data", configMap: { name: "c" } }, { name: "scratch" }],
    { strategy: { type: "Recreate" } },
  );
  const [previewed] = itemsOf(await run("diff --preview -o json -f -", { input }));
  await kubectl("apply -f -", input);
  t.is(previewed.to.hash, itemsOf(await run("status deployment/web -o json"))[0].hash);
});

test.serial(
  "history keeps each edit of an unmodified operator, with its writer and its own time",
  async (t) => {
    const { create, edit, setReady, run, sidecar } = await stage(t, cluster, "rollback");
    const started = await sidecar({ track: ["buckets.demo.example.com"] });
    const description = (a: string, b: string) => `first ${a}\n${"unchanged\n".repeat(30)}last ${b}\n`;
    await create("web", { name: "web", tier: "good", description: description("a", "a") });
    await setReady("web");
    await settle(cluster, started, BUCKET);
    await edit("web", { tier: "bad" }, "deployer");
    await edit("web", { tier: "good" }, "on-call");
    await edit("web", { suspend: true }, "pauser");
    await edit("web", { suspend: false, description: description("b", "c") }, "resumer");
    await settle(cluster, started, BUCKET);
    t.regex(
      (await run("diff bucket/web")).stdout,
      /line 1 +"first a" → "first b".*\n.*line 32 +"last a" → "last c"/,
    );
    const revisions = async () => itemsOf(await run("history bucket/web -o json"))[0].revisions;
    const waiting = await revisions();
    t.is(waiting[0].outcome, "waiting");

    await setReady("web");
    await settle(cluster, started, BUCKET);
    const times = (rows) => rows.map(({ time }) => time);
    t.deepEqual(times(await revisions()), times(waiting));
    golden(t, "rollback-history", timeless((await run("history bucket/web")).stdout));
  },
);

test.serial(
  "no output, history or Lease shows a credential, whether its shape or the schema tells it",
  async (t) => {
    const type = { ...BUCKET, kind: "Vault", plural: "vaults" };
    const spec = {
      type: "object",
      "x-kubernetes-preserve-unknown-fields": true,
      properties: { pin: { type: "string", format: "password" } },
    };
    const crd = parse(BUCKET_CRD);
    crd.metadata.name = "vaults.demo.example.com";
    crd.spec.names = { kind: "Vault", plural: "vaults" };
    crd.spec.versions[0].schema.openAPIV3Schema.properties.spec = spec;
    await cluster.apply(crd);
    const { create, edit, run, sidecar } = await stage(t, cluster, "credentials", type);
    const operator = await sidecar({ track: [crd.metadata.name] });
    const forms = (round: string) => ({
      pin: `FAKE${round}pin`,
      forms: JSON.parse(
        JSON.stringify(Object.assign({}, SECRET)).replace(/(?<!AKIA(FAKE)*)FAKE/g, `FAKE${round}`),
      ),
    });
    await create("v", forms("a"));
    await operator.reconcile("v");
    await edit("v", forms("b"));
    await operator.reconcile("v", "failed", { message: "FAKEbpin and FAKEbdsn replace FAKEasplit" });

    const manifest = {
      apiVersion: "demo.example.com/v1",
      kind: "Vault",
      metadata: { name: "v" },
      spec: forms("c"),
    };
    const commands = [
      "diff vault/v",
      "diff vault/v -o json",
      "diff vault/v -o unified",
      "diff vault/v --from 1",
      "history vault/v -o wide",
      "history vault/v -o json",
      "explain vault/v -o json",
      "status vault/v -o json",
    ];
    const results = await Promise.all([
      ...commands.map((command) => run(command)),
      run("diff --preview -f -", { input: JSON.stringify(manifest) }),
    ]);
    for (const { command, stdout, stderr } of results) {
      t.regex(stdout, /\(hidden/, command);
      t.is((stdout + stderr).match(/.{0,80}FAKE/g), null, command);
    }
    const [record] = await cluster.client.list(RECORD_TYPE, { namespace: "credentials-system" });
    t.is(JSON.stringify([decodeRecord(record).history, await operator.lease()]).match(/.{0,80}FAKE/g), null);
    t.regex((await run("diff vault/v --show-secrets")).stdout, /FAKEbpin/);
  },
);
