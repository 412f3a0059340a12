import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import test, { type ExecutionContext } from "ava";
import { execa } from "execa";
import { extract } from "tar";
import * as v from "valibot";
import { parse } from "yaml";
import manifest from "../../package.json" with { type: "json" };
import { signatureFault } from "../../scripts/mach-o-signature.ts";
import { nameOf, thisPlatform } from "../../scripts/platforms.ts";
import { kubeAssets } from "../harness/assets.ts";
import { type ControlPlane, startControlPlane } from "../harness/control-plane.ts";
import { eventually } from "../harness/eventually.ts";
import { installSidecar } from "../harness/sidecar.ts";
import { krewManifest } from "./krew-rules.ts";

let cluster: ControlPlane;
let clone: string;

// Without optimisation SQLite compiles in seconds instead of minutes.
const npm = execa({ env: { CFLAGS: "-O0", CXXFLAGS: "-O0", npm_config_prefer_offline: "true" } });

function folder(name: string): string {
  mkdirSync(join(cluster.dir, name));
  return join(cluster.dir, name);
}

test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(readFileSync("examples/bucket/crd.yaml", "utf8"));
  await cluster.apply({
    apiVersion: "demo.example.com/v1",
    kind: "Bucket",
    metadata: { name: "photos", namespace: "default" },
    spec: { name: "photos" },
  });
  // What a clone would hold if the working tree were committed.
  const origin = folder("origin");
  const git = execa({
    env: { GIT_DIR: origin, GIT_WORK_TREE: resolve(), GIT_INDEX_FILE: join(origin, "index") },
  });
  await execa`git init --quiet --bare ${origin}`;
  await git`git add --all`;
  await git`git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m snapshot`;
  clone = join(cluster.dir, "clone");
  await execa`git clone --quiet ${origin} ${clone}`;
  // Through a link to a shared folder, `npm ci` would empty that folder.
  if (readdirSync(clone).includes("node_modules"))
    throw new Error("the clone has node_modules: check .gitignore");
  // Packing and releasing need no addon, and the installs below compile it.
  await npm({ cwd: clone })`npm ci --ignore-scripts`;
});
test.after.always(() => cluster?.stop());

/** The real kubectl finds the plugin in `bin`, with nothing else on PATH than `others`. */
async function checkPlugin(t: ExecutionContext, bin: string, others: string[]): Promise<void> {
  const kubectl = join(await kubeAssets(), "kubectl");
  const env = { ...cluster.env, PATH: [bin, ...others].join(":"), HOME: cluster.dir, TERM: "xterm" };
  const run = execa({ env, extendEnv: false, cwd: cluster.dir });
  t.like(await run`${kubectl} reconcile --version`, { stdout: manifest.version, stderr: "" });
  t.regex((await run`${kubectl} reconcile status buckets`).stdout, /photos\s+Unknown/);
  t.regex((await run`${kubectl} reconcile crds`).stdout, /kind: CustomResourceDefinition/);
  const inject = [
    "inject",
    "-f",
    resolve("test/pod/operator.yaml"),
    "--track=buckets.demo.example.com",
    "--image=i",
  ];
  t.regex((await run`${kubectl} reconcile ${inject}`).stdout, /restartPolicy: Always/);
  t.regex((await run`${kubectl} __complete reconcile sta`).stdout, /^status/m);

  // script(1) gives it a terminal, and so the ink view.
  const command = `/bin/stty cols 100 rows 20; exec '${kubectl}' reconcile watch buckets`;
  const watch = run({
    reject: false,
    timeout: 120_000,
  })`/usr/bin/script --quiet --return --command ${command} /dev/null`;
  let screen = "";
  watch.stdout.on("data", (chunk) => {
    screen += chunk;
  });
  await eventually(() => (/photos/.test(screen) && /quit/.test(screen)) || watch.exitCode !== null);
  watch.stdin.write("q");
  t.is((await watch).exitCode, 0, screen);
}

async function checkSidecar(t: ExecutionContext, bin: string, operator: string): Promise<void> {
  const KUBECONFIG = await cluster.serviceAccountKubeconfig(operator, operator);
  await installSidecar(cluster, { operator, track: ["buckets.demo.example.com"] });
  const args = [`--operator=${operator}`, "--track=buckets.demo.example.com", "--listen=127.0.0.1:0"];
  const sidecar = execa(join(bin, "reconcile-sidecar"), args, {
    env: { KUBECONFIG },
    cwd: cluster.dir,
    reject: false,
  });
  t.teardown(() => sidecar.kill("SIGKILL"));
  let log = "";
  sidecar.stdout.on("data", (chunk) => {
    log += chunk;
  });
  await eventually(() => log.includes('"synced"') || sidecar.exitCode !== null);
  sidecar.kill();
  t.like(await sidecar, { exitCode: 0, stderr: "" });
  t.regex(log, /"synced"/);
}

/** How each platform's executables start, in hex: Mach-O or ELF with its processor, or PE. */
const HEADERS = {
  "darwin-amd64": /^cffaedfe07000001/,
  "darwin-arm64": /^cffaedfe0c000001/,
  "linux-amd64": /^7f454c46.*3e00$/,
  "linux-arm64": /^7f454c46.*b700$/,
  "windows-amd64": /^4d5a/,
};
const NODE = [dirname(process.execPath)];

test.serial("the packed tarball gives three working programs, and a library with types", async (t) => {
  await npm({ cwd: clone })`npm pack`;
  const prefix = folder("global");
  await npm({
    cwd: clone,
  })`npm install --global --allow-scripts=better-sqlite3 --prefix ${prefix} ./${manifest.name}-${manifest.version}.tgz`;
  await checkPlugin(t, join(prefix, "bin"), NODE);
  await checkSidecar(t, join(prefix, "bin"), "packed");

  // Global packages are in lib/node_modules, where a project in lib finds them.
  const project = join(prefix, "lib");
  writeFileSync(join(project, "package.json"), '{"type": "module"}');
  const source = `import { Scheme, Sidecar, type Plan } from "kubectl-reconcile";
    // @ts-expect-error
    export const action: Plan["action"] = "no such action";
    console.log(typeof Scheme, typeof Sidecar);`;
  writeFileSync(join(project, "use.ts"), source);
  const options = [
    "--strict",
    "--module",
    "nodenext",
    "--types",
    "node",
    "--typeRoots",
    resolve("node_modules/@types"),
  ];
  await execa({ cwd: project })`${resolve("node_modules/.bin/tsc")} ${options} use.ts`;
  t.is((await execa({ cwd: project })`${process.execPath} use.js`).stdout, "function function");
  const notices = readFileSync(
    join(project, "node_modules", manifest.name, "dist/THIRD-PARTY-NOTICES.txt"),
    "utf8",
  );
  for (const name of ["commander", "ink", "pino"]) t.regex(notices, new RegExp(`^${name} \\d`, "m"));
});

test.serial("an install from a git URL builds itself", async (t) => {
  const project = folder("from-git");
  writeFileSync(join(project, "package.json"), '{"allowScripts": {"better-sqlite3": true}}');
  await npm({ cwd: project })`npm install --allow-git=root git+file://${clone}`;
  await checkPlugin(t, join(project, "node_modules/.bin"), NODE);
  await checkSidecar(t, join(project, "node_modules/.bin"), "cloned");
});

test.serial(
  "the release has an archive for each platform, and krew installs one that needs no Node",
  async (t) => {
    await npm({ cwd: clone })`npm run release`;
    const manifestFile = join(clone, "krew-manifest.yaml");
    const { platforms } = v.parse(krewManifest, parse(readFileSync(manifestFile, "utf8"))).spec;
    const archives = new Map<string, string>();
    for (const { selector, uri, sha256, bin } of platforms) {
      const name = Object.values(selector.matchLabels).join("-");
      const file = join(clone, "release", uri.split("/").at(-1));
      archives.set(name, file);
      t.is(sha256, createHash("sha256").update(readFileSync(file)).digest("hex"));
      const cwd = folder(name);
      await extract({ file, cwd });
      t.deepEqual(readdirSync(cwd).sort(), ["LICENSE", "THIRD-PARTY-NOTICES.txt", bin]);
      const executable = readFileSync(join(cwd, bin));
      t.regex(executable.toString("hex", 0, 20), HEADERS[name], name);
      if (name === "darwin-amd64") t.is(signatureFault(executable), "it is not signed");
      if (name === "darwin-arm64") {
        t.is(signatureFault(executable), undefined);
        executable[executable.length >> 1] ^= 1;
        t.regex(signatureFault(executable), /does not have its signed hash/);
      }
      const notices = readFileSync(join(cwd, "THIRD-PARTY-NOTICES.txt"), "utf8");
      for (const text of [
        "Bun itself is MIT-licensed",
        "GNU LIBRARY GENERAL PUBLIC LICENSE",
        "Apache License",
      ])
        t.true(notices.includes(text), text);
      rmSync(cwd, { recursive: true });
    }
    t.deepEqual([...archives.keys()], Object.keys(HEADERS));

    const KREW_ROOT = folder("krew");
    // krew wants its index to be there, even to install from a file.
    await execa`git init --quiet ${join(KREW_ROOT, "index/default")}`;
    const krew = execa({ env: { KREW_ROOT, KREW_NO_UPGRADE_CHECK: "1" } });
    await krew`krew install --manifest=${manifestFile} --archive=${archives.get(nameOf(thisPlatform()))}`;
    symlinkSync("kubectl-reconcile", join(KREW_ROOT, "bin/kubectl_complete-reconcile"));
    await checkPlugin(t, join(KREW_ROOT, "bin"), []);
    await krew`krew uninstall reconcile`;
    t.deepEqual(readdirSync(join(KREW_ROOT, "bin")), ["kubectl_complete-reconcile"]);
  },
);

test("actionlint finds no fault in the GitHub workflows", async (t) => {
  const files = readdirSync(".github/workflows").map((name) => join(".github/workflows", name));
  t.like(await execa("actionlint", files, { reject: false }), { exitCode: 0, stdout: "" });
});

test("the workflow installs a Go that can build every module", async (t) => {
  const { steps } = parse(readFileSync(".github/workflows/ci.yaml", "utf8")).jobs.test;
  const minor = (file) => Number(/^go 1\.(\d+)/m.exec(readFileSync(file, "utf8"))[1]);
  const installed = minor(steps.find(({ uses }) => uses?.includes("setup-go")).with["go-version-file"]);
  const modules = (await execa({ lines: true, cwd: clone })`git ls-files *go.mod`).stdout;
  t.is(Math.max(...modules.map(minor)), installed);
});

test("the committed manifest meets krew's rules, and is of this version", (t) => {
  t.is(
    v.parse(krewManifest, parse(readFileSync("krew-manifest.yaml", "utf8"))).spec.version,
    `v${manifest.version}`,
  );
});
