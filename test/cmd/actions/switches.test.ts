import test from "ava";
import { assumedType } from "../../../lib/status/well-known-types.ts";
import { type ControlPlane, startControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { annotate, annotation } from "../buckets.ts";
import { fails, running } from "../running.ts";
import { stage } from "../screens/stage.ts";
import { inTerminal } from "../watch/terminal.ts";
import { openCrd, ownedBy } from "./kinds.ts";

const suspend = (description) => ({ spec: { properties: { suspend: { type: "boolean", description } } } });
const KINDS = {
  collector: openCrd("opentelemetry.io", "OpenTelemetryCollector"),
  secret: openCrd("external-secrets.io", "ExternalSecret"),
  ray: openCrd("ray.io", "RayCluster", suspend("Suspend indicates whether\n it should be suspended.")),
  guessed: openCrd("db.example.com", "Database", suspend("Scales the database to zero.")),
  cnpg: openCrd("postgresql.cnpg.io", "Cluster"),
  application: openCrd("argoproj.io", "Application"),
  rollout: openCrd("argoproj.io", "Rollout"),
  pool: openCrd("kafka.strimzi.io", "KafkaNodePool"),
  rabbit: openCrd("rabbitmq.com", "RabbitmqCluster"),
  kustomization: openCrd("kustomize.toolkit.fluxcd.io", "Kustomization"),
  artifact: openCrd("source.toolkit.fluxcd.io", "ExternalArtifact"),
  git: openCrd("source.toolkit.fluxcd.io", "GitRepository"),
  generator: openCrd("source.extensions.fluxcd.io", "ArtifactGenerator"),
};

let cluster: ControlPlane;
test.before(async () => {
  cluster = await startControlPlane();
  await cluster.apply(Object.values(KINDS).map(({ crd }) => crd));
});
test.after.always(() => cluster?.stop());

const stageOf = (t, namespace, kind) => stage(t, cluster, namespace, KINDS[kind].type);
const isUntouched = async (s, name) => !JSON.stringify((await s.get(name)).metadata).includes("reconcile-");

test.serial("a guessed switch takes --force, and shows what the schema says of it", async (t) => {
  const s = await stageOf(t, "guess", "guessed");
  await s.create("db", {});
  await eventually(async () =>
    /spec.suspend/.test((await s.run("pause database/db --dry-run", { all: true })).all),
  );
  fails(t, await s.run("pause database/db"), /only a guess.*"Scales the database to zero\.".*--force/);
  t.true(await isUntouched(s, "db"));
  const { all } = await s.run("pause database/db --force", { all: true });
  t.regex(all, /^warning: database\/db: .*only a guess.*\ndatabase\/db paused by spec.suspend$/);
  t.is((await s.run("resume database/db")).stdout, "database/db resumed");
  t.deepEqual((await s.get("db")).spec, {});

  const ray = await stageOf(t, "guess", "ray");
  await ray.create("train", {});
  fails(t, await ray.run("pause raycluster/train"), /deletes every pod.*whether it should be suspended/);
});

test.serial("a known switch that does harm takes --force, from a key in watch too", async (t) => {
  const s = await stageOf(t, "harm", "cnpg");
  await s.create("pg", {});
  fails(t, await s.run("pause cluster/pg"), /no failover.*--force/);
  const view = inTerminal(t, ["watch", "clusters", "-n", "harm"], cluster.env);
  await view.shows(/p pause.*1\/1$/);
  view.type("p");
  await view.shows(/no failover[\s\S]*--force/);
  t.true(await isUntouched(s, "pg"));
});

test.serial(
  "a key in watch acts on the whole of a healthy object, of which watch keeps little",
  async (t) => {
    const s = await stageOf(t, "whole", "secret");
    await s.create("db", { dataFrom: [{ sourceRef: { generatorRef: { kind: "Password", name: "db" } } }] });
    await s.setReady("db");
    const secrets = inTerminal(t, ["watch", "externalsecrets", "-n", "whole"], cluster.env);
    await secrets.shows(/t trigger.*1\/1$/);
    secrets.type("t");
    t.regex(await secrets.shows(/--force|y\/N/), /generator would run again/);

    const rollout = await stageOf(t, "whole", "rollout");
    const spec = { replicas: 1, minReadySeconds: 5 };
    await rollout.create("web", spec, { annotations: { team: "a" } });
    await rollout.setStatus("web", { observedGeneration: "1", phase: "Healthy" });
    const rollouts = inTerminal(t, ["watch", "rollouts", "-n", "whole"], cluster.env);
    await rollouts.shows(/p pause.*1\/1$/);
    rollouts.type("p");
    await rollouts.shows(/y\/N/);
    rollouts.type("y");
    await rollouts.shows(/by spec.paused/);
    const paused = await rollout.get("web");
    t.deepEqual([paused.spec, paused.metadata.annotations.team], [{ ...spec, paused: true }, "a"]);
  },
);

test.serial("a Job is paused freely only while it has no pod and no queue", async (t) => {
  const s = await stage(t, cluster, "jobs", assumedType("batch/v1", "Job"));
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } };
  for (const name of ["idle", "busy"]) await s.create(name, { template });
  await s.setStatus("busy", { active: 2, startTime: "2026-01-01T00:00:00Z" });
  await s.create("queued", { template, suspend: true }, { labels: { "kueue.x-k8s.io/queue-name": "gpu" } });
  t.is((await s.run("pause job/idle")).stdout, "job/idle paused by spec.suspend");
  fails(t, await s.run("pause job/busy"), /deletes 2 running pods.*--force/);
  for (const verb of ["pause", "resume"]) fails(t, await s.run(`${verb} job/queued`), /Kueue.*queue gpu/);
  t.notRegex((await s.run("explain job/queued")).stdout, /reconcile resume/);
  t.true((await isUntouched(s, "busy")) && (await isUntouched(s, "queued")));
});

test.serial("pause does not claim a pause that an owner takes back, or that nothing reads", async (t) => {
  const s = await stageOf(t, "claims", "application");
  await s.create("web", {}, ownedBy("ApplicationSet", "fleet"));
  fails(t, await s.run("pause application/web"), /ApplicationSet fleet controls it.*--force/);
  t.true(await isUntouched(s, "web"));
  t.is((await s.run("pause application/web --force")).exitCode, 0);
  t.is((await s.run("resume application/web")).exitCode, 0, "our own pause may be ended");

  const pool = await stageOf(t, "claims", "pool");
  await pool.create("brokers", {}, { labels: { "strimzi.io/cluster": "events" } });
  fails(t, await s.run("pause kafkanodepool/brokers --force"), /pause its Kafka, kafka\/events, instead/);
  await annotate(pool, "brokers", "strimzi.io/pause-reconciliation", "true");
  t.notRegex((await s.run("status kafkanodepool/brokers")).stdout, /Paused|Suspended/);
});

test.serial(
  "a switch that is no boolean is turned both ways, with no annotation to roll the pods",
  async (t) => {
    const s = await stageOf(t, "values", "collector");
    await s.create("agent", { managementState: "managed" });
    for (const [verb, managementState] of Object.entries({ pause: "unmanaged", resume: "managed" })) {
      t.is((await s.run(`${verb} opentelemetrycollector/agent`)).exitCode, 0);
      const { metadata, spec } = await s.get("agent");
      t.deepEqual([spec, metadata.annotations], [{ managementState }, undefined]);
    }
  },
);

test.serial("resume ends a pause by a label, and says what ends one that it cannot", async (t) => {
  const s = await stageOf(t, "ends", "rabbit");
  await s.create("mq", {}, { labels: { "rabbitmq.com/pauseReconciliation": "true", team: "a" } });
  t.is((await s.run("resume rabbitmqcluster/mq")).stdout, "rabbitmqcluster/mq resumed");
  t.deepEqual((await s.get("mq")).metadata.labels, { team: "a" });
  t.regex((await s.run("pause rabbitmqcluster/mq")).stdout, /paused by metadata.labels/);

  const rollout = await stageOf(t, "ends", "rollout");
  await rollout.create("web", { strategy: { canary: { steps: [{ pause: {} }] } } });
  const pauseConditions = [{ reason: "CanaryPauseStep" }];
  await rollout.setStatus("web", { observedGeneration: "1", phase: "Paused", pauseConditions });
  fails(t, await s.run("resume rollout/web"), /kubectl argo rollouts promote web -n ends/);
  await rollout.edit("web", { paused: true });
  t.regex((await s.run("resume rollout/web")).stdout, /but still paused by its own strategy/);
});

test.serial("--with-source passes an ExternalArtifact by, and asks what makes it, in order", async (t) => {
  const [s, artifact, generator, git] = await Promise.all(
    ["kustomization", "artifact", "generator", "git"].map((kind) => stageOf(t, "artifact", kind)),
  );
  const REQUEST = "reconcile.fluxcd.io/requestedAt";
  const sourceRef = { apiVersion: "source.extensions.fluxcd.io/v1", kind: "ArtifactGenerator", name: "app" };
  await git.create("app", {});
  await generator.create("app", { sources: [{ kind: "GitRepository", name: "app" }] });
  await artifact.create("app", { sourceRef });
  await s.create("app", { sourceRef: { kind: "ExternalArtifact", name: "app" } });
  await artifact.setStatus("app", { artifact: { revision: "r1" } });
  await s.setStatus("app", { lastAttemptedRevision: "r1", lastAppliedRevision: "r1" });
  for (const each of [s, artifact, generator, git]) await each.setReady("app");

  const command = running(s.run("trigger kustomization/app --with-source --wait --timeout 1m"));
  const chain = [git, generator, s];
  for (const [index, each] of chain.entries()) {
    const token = await eventually(async () => (await annotation(each, "app", REQUEST)) ?? command.ended());
    for (const later of chain.slice(index + 1)) t.true(await isUntouched(later, "app"));
    await each.setStatus("app", { lastHandledReconcileAt: token });
  }
  t.is((await command.done).exitCode, 0);
  fails(t, await s.run("trigger externalartifact/app"), /trigger artifactgenerator\/app instead/);
  t.true(await isUntouched(artifact, "app"));
});
