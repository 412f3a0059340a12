// examples/go against a real PostgreSQL, and the Go modules' own tests.
import { readFileSync } from "node:fs";
import test from "ava";
import { execa } from "execa";
import { inRepo, Rig } from "../examples/rig.ts";
import { testStepsTable } from "../examples/table.ts";
import { kubeAssets } from "../harness/assets.ts";
import { startControlPlane } from "../harness/control-plane.ts";
import { build, GO_ENV, go } from "./go.ts";
import { startPostgres } from "./postgres.ts";

const [cluster, postgres] = await Promise.all([startControlPlane(), startPostgres()]);
const program = await build("examples/go", "./cmd", cluster.dir);
const exampleFile = (path) => readFileSync(inRepo(`examples/go/${path}`), "utf8");
const inExample = { cwd: inRepo("examples/go"), env: { ...cluster.env, ...postgres.env, ...GO_ENV } };

const GRANTS = {
  good: { privilege: "select" },
  other: { privilege: "insert" },
  failing: { privilege: "select", table: "missing" },
  terminal: { privilege: "fly" },
};
const example = {
  type: { group: "db.example.com", version: "v1", kind: "Database", plural: "databases", namespaced: true },
  crd: exampleFile("config/crd/db.example.com_databases.yaml"),
  role: exampleFile("config/rbac/role.yaml"),
  command: (namespace) => [
    ...["env", ...Object.entries(postgres.env).map((pair) => pair.join("="))],
    ...[program, "--namespace", namespace],
  ],
  withoutSidecar: ["--allow-no-sidecar"],
  steps: { seed: "seed", roles: "roles", password: "password", child: "pooler" },
  spec: (name, passwordSecret, grant) => ({
    name,
    passwordSecret,
    roles: [{ name: "app", ...GRANTS[grant] }],
  }),
  newField: { name: "seedRows", default: 3 },
  resources: () => postgres.sql("SELECT datname FROM pg_database ORDER BY 1"),
  // Each step's own work logs the database as it starts.
  runs: ({ log }, step, name) =>
    log.filter((line) => line.includes(`"step":"${step}"`) && line.includes(`"database":"${name}"`)).length,
  setBroken: (_, PGDATABASE, isBroken) =>
    postgres.sql(`ALTER TABLE IF EXISTS ${isBroken ? "items RENAME TO hidden" : "hidden RENAME TO items"}`, {
      PGDATABASE,
    }),
  destroy: (_, name) => postgres.sql(`DROP DATABASE ${name} WITH (FORCE)`),
};
const rig = await new Rig(cluster, "go", example).start();
test.after.always(async () => {
  await rig.stop();
  await Promise.all([cluster.stop(), postgres.stop()]);
});

const setSecret = (name, password) =>
  cluster.apply({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace: "go", name },
    stringData: { password },
  });
const countItems = (database, role, password) =>
  postgres.sql("SELECT count(*) FROM items", { PGDATABASE: database, PGUSER: role, PGPASSWORD: password });

test.serial("a role can log in with the Secret's password, and goes with its database", async (t) => {
  await setSecret("login", "it's first");
  await rig.apply("login", { ...example.spec("login", "login", "good"), seedRows: 5 });
  t.deepEqual(await countItems("login", "login_app", "it's first"), ["5"]);
  await setSecret("login", "second");
  await rig.until(() => countItems("login", "login_app", "second"));
  await t.throwsAsync(countItems("login", "login_app", "it's first"), { message: /authentication failed/ });
  await rig.remove("login");
  t.deepEqual(await postgres.sql("SELECT rolname FROM pg_roles WHERE rolname LIKE 'login%'"), []);
});

test.serial("someone else's database is never seeded or dropped", async (t) => {
  await postgres.sql("CREATE DATABASE theirs");
  await rig.set("grab", example.spec("theirs", "login", "good"));
  await rig.until(async () => /someone else/.test((await rig.get("grab")).status.conditions[0].message));
  await rig.remove("grab");
  t.true((await example.resources()).includes("theirs"));
  t.is(example.runs(rig, "seed", "theirs"), 0);
});

testStepsTable(rig);

test.serial("make run starts the sidecar and the operator, and Ctrl-C ends both", async (t) => {
  await rig.stop();
  const make = execa("make", ["install", "run"], { ...inExample, detached: true, reject: false, all: true });
  await cluster.apply(
    exampleFile("config/samples/database.yaml").replaceAll("metadata:", "$&\n  namespace: default"),
  );
  const applied = cluster.kubectl(["reconcile", "wait", "database/shop", "--timeout=5m"], { reject: false });
  const first = await Promise.race([applied, make]);
  if (make.exitCode === null) process.kill(-make.pid, "SIGINT");
  // Its output ends only when every process has.
  const { all } = await make;
  t.is(first.exitCode, 0, all);
  t.deepEqual(await countItems("shop", "shop_reader", "change-me"), ["1000"]);
});

test.serial("the declaration and the controller's set-up take 20 lines at most", (t) => {
  const source = exampleFile("internal/controller/database_controller.go");
  t.true(source.slice(source.indexOf("\nfunc ")).trim().split("\n").length <= 20);
});

test.serial("the generated files are what controller-gen writes", async (t) => {
  const generated = () =>
    [
      "api/v1/zz_generated.deepcopy.go",
      "config/crd/db.example.com_databases.yaml",
      "config/rbac/role.yaml",
    ].map(exampleFile);
  const committed = generated();
  await execa("make", ["generate"], inExample);
  t.deepEqual(generated(), committed);
});

const GO_TEST = ["test", "-vet=off", "-ldflags=-s -w", "-timeout=5m"];
const LIBRARY = "kubectl-reconcile.dev/clients/go/...";

test.serial("the library's and the example's tests pass with the newest controller-runtime", async (t) => {
  const env = { ...inExample.env, KUBEBUILDER_ASSETS: await kubeAssets() };
  // Not from the cache of results, which does not know that the sidecar is an input.
  for (const packages of [[LIBRARY, "./..."], [inRepo("test/interop/go-library_test.go")]]) {
    t.regex((await execa("go", [...GO_TEST, "-count=1", ...packages], { ...inExample, env })).stdout, /^ok/m);
  }
});

test.serial("the library's tests pass with the oldest controller-runtime", async (t) => {
  t.regex((await go("clients/go", ...GO_TEST, "./...")).stdout, /^ok/m);
});

test.serial("the Go code is formatted and passes go vet", async (t) => {
  t.is((await execa("gofmt", ["-l", ...["clients/go", "examples/go", "test"].map(inRepo)])).stdout, "");
  await t.notThrowsAsync(go("examples/go", "vet", LIBRARY, "./..."));
});
