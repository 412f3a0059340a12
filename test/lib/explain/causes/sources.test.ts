import test from "ava";
import { sourceRevisions } from "../../../../lib/status/sources/history.ts";
import { among, explainAmong, RECORDED_AT, recorded } from "./recorded.ts";

const NEXT = `main@sha1:${"b".repeat(40)}`;
const REQUEST = "reconcile.fluxcd.io/requestedAt";
const secondsAgo = (seconds: number) => new Date(RECORDED_AT - seconds * 1000).toISOString();
const fetches = (seconds: number) => (source) =>
  Object.assign(source.status.artifact, { revision: NEXT, lastUpdateTime: secondsAgo(seconds) });
const triggered = (source) => Object.assign(source.metadata, { annotations: { [REQUEST]: "t1" } });
const cannotFetch = (source) =>
  Object.assign(source.status, {
    conditions: among(recorded("wrong-branch"), "GitRepository/shop").status.conditions,
  });
const readyOf = ({ status }) => status.conditions.find(({ type }) => type === "Ready");

const CASES: [
  when: string,
  file: string,
  name: string,
  change: (source, object) => unknown,
  state: string,
  says: RegExp,
][] = [
  [
    "its source has just fetched a commit",
    "healthy",
    "web",
    fetches(5),
    "Pending",
    /for 5s.*main@sha1:bbbbbbb, which it has not applied.*reconcile wait/,
  ],
  [
    "nothing has picked the commit up for minutes",
    "healthy",
    "web",
    fetches(120),
    "Pending",
    /see why kustomize-controller/,
  ],
  ["its source has an unanswered request", "healthy", "web", triggered, "Pending", /yet to fetch/],
  [
    "its source was edited",
    "healthy",
    "web",
    (source) => source.metadata.generation++,
    "Pending",
    /yet to fetch/,
  ],
  [
    "its source has an old revision and cannot fetch",
    "healthy",
    "web",
    cannotFetch,
    "Pending",
    /cannot fetch.*mian.*kubectl (edit|describe) gitrepository/,
  ],
  [
    "its source is suspended with a request open",
    "healthy",
    "web",
    (source) => triggered(source) && Object.assign(source.spec, { suspend: true }),
    "Applied",
    /source is paused/,
  ],
  ["it failed on the revision that its source has", "shop", "db", () => {}, "Failed", /HealthCheckFailed/],
  ["it failed, and its source has the next revision", "shop", "db", fetches(5), "Pending", /has not applied/],
  ["it failed, and its source is fetching", "shop", "db", triggered, "Pending", /yet to fetch/],
  [
    "it is on its first try of the next revision",
    "shop",
    "db",
    (source, object) => {
      fetches(5)(source);
      object.status.lastAttemptedRevision = NEXT;
      Object.assign(readyOf(object), { status: "Unknown", reason: "Progressing" });
    },
    "Applying",
    /./,
  ],
  [
    "it fails before it notes the revision that it tried",
    "wrong-path",
    "nowhere",
    () => {},
    "Failed",
    /path not found/,
  ],
];

for (const [when, file, name, change, state, says] of CASES) {
  test(`a Kustomization is ${state} when ${when}`, async (t) => {
    const objects = recorded(file);
    change(among(objects, "GitRepository/shop"), among(objects, `Kustomization/${name}`));
    const found = await explainAmong(objects, `Kustomization/${name}`);
    t.is(found.state, state);
    t.regex(`${found.verdict} ${found.next}`, says);
  });
}

test("waiting for a dependency is no failure, and leads to the one that is behind its source", async (t) => {
  const objects = recorded("healthy");
  fetches(5)(among(objects, "GitRepository/shop"));
  among(objects, "Kustomization/apps").status.conditions = among(
    recorded("cycle"),
    "Kustomization/apps",
  ).status.conditions;
  const { state, causes, next } = await explainAmong(objects, "Kustomization/apps");
  t.not(state, "Failed");
  t.like(causes, [{ name: "infra" }]);
  t.regex(next, /reconcile wait/);
});

const flux = (group: string, kind: string, spec: object, status: object) => ({
  apiVersion: `${group}.toolkit.fluxcd.io/v1`,
  kind,
  metadata: { name: "app", namespace: "prod", generation: 1 },
  spec,
  status: {
    observedGeneration: 1,
    conditions: [{ type: "Ready", status: "True", observedGeneration: 1 }],
    ...status,
  },
});

test("a HelmRelease is behind its chart's version, its chart's repository, or an OCI digest", async (t) => {
  const stateOf = async (...objects) => (await explainAmong(objects, "HelmRelease/app")).state;
  const release = flux(
    "helm",
    "HelmRelease",
    { chart: {} },
    { helmChart: "prod/app", lastAttemptedRevision: "1.0.0" },
  );
  const chart = (revision: string) =>
    flux(
      "source",
      "HelmChart",
      { sourceRef: { kind: "GitRepository", name: "app" } },
      { artifact: { revision }, observedSourceArtifactRevision: "a" },
    );
  const repository = (revision: string, kind = "GitRepository") =>
    flux("source", kind, {}, { artifact: { revision } });
  t.is(await stateOf(release, chart("1.0.0"), repository("a")), "Applied");
  t.is(await stateOf(release, chart("1.1.0"), repository("a")), "Pending");
  t.is(await stateOf(release, chart("1.0.0"), repository("b")), "Pending");
  const fromOci = flux(
    "helm",
    "HelmRelease",
    { chartRef: { kind: "OCIRepository", name: "app" } },
    { lastAttemptedRevision: "1.0.0+aa", lastAttemptedRevisionDigest: "sha256:aa" },
  );
  t.is(await stateOf(fromOci, repository("1.0.0@sha256:aa", "OCIRepository")), "Applied");
  t.is(await stateOf(fromOci, repository("1.0.0@sha256:bb", "OCIRepository")), "Pending");
});

test("the revisions are those that Flux remembers, and then the one that waits", (t) => {
  const objects = recorded("shop");
  const repository = among(objects, "GitRepository/shop");
  fetches(5)(repository);
  t.like(
    sourceRevisions({
      object: among(objects, "Kustomization/db"),
      source: { result: "found", object: repository },
    }),
    [
      { outcome: "failed", reason: "HealthCheckFailed" },
      { outcome: "waiting", revision: NEXT },
    ],
  );
});
