import test from "ava";
import { configsUsedBy, configWrittenAfter } from "../../../lib/history/workloads/configs.ts";
import { config, minute, time, wrote } from "./writes.ts";

const pod = (container, status, volumes = []) => ({
  metadata: { name: "web-1", namespace: "shop" },
  spec: { containers: [{ name: "web", ...container }], volumes },
  status: { startTime: time(10), containerStatuses: [{ name: "web", restartCount: 0, ...status }] },
});
const running = (at, restartCount = 0) => ({ restartCount, state: { running: { startedAt: time(at) } } });
const ENV = { env: [{ name: "A", valueFrom: { secretKeyRef: { name: "db", key: "key" } } }] };
const VOLUMES = [{ name: "v", secret: { secretName: "db" } }];
const rotated = config([wrote("installer", 0), wrote("rotator", 20)]);

for (const [what, user, written, isStale] of [
  ["in the environment", pod(ENV, running(10)), rotated, true],
  [
    "in a volume, which follows it,",
    pod({ volumeMounts: [{ name: "v" }] }, running(10), VOLUMES),
    rotated,
    false,
  ],
  [
    "under a subPath",
    pod({ volumeMounts: [{ name: "v", subPath: "key" }] }, running(10), VOLUMES),
    rotated,
    true,
  ],
  ["that a restart has picked up", pod(ENV, running(30, 1)), rotated, false],
  ["that was made anew", pod(ENV, running(10)), config(undefined, { creationTimestamp: time(20) }), true],
  ["that the container waited for", pod(ENV, running(21)), rotated],
  [
    "of which only a label was written",
    pod(ENV, running(10)),
    config([wrote("labeller", 20, { "f:metadata": {} })]),
  ],
  ["in another namespace", pod(ENV, running(10)), config([wrote("rotator", 20)], { namespace: "other" })],
  [
    "that is a ConfigMap's namesake",
    pod({ envFrom: [{ configMapRef: { name: "db" } }] }, running(10)),
    rotated,
  ],
]) {
  test(`a Secret ${what} is ${isStale === undefined ? "not " : ""}named`, (t) => {
    const found = configWrittenAfter([user], [written]).map((write) => [write.at, write.isStale]);
    t.deepEqual(found, isStale === undefined ? [] : [[minute(20), isStale]]);
  });
}

test("a pod uses each ConfigMap and Secret once, and the cluster's CA does not count", (t) => {
  const sources = [
    { configMap: { name: "kube-root-ca.crt" } },
    { configMap: { name: "flags" } },
    { secret: { name: "db" } },
  ];
  t.deepEqual(
    configsUsedBy(
      pod({ ...ENV, volumeMounts: [{ name: "v" }] }, {}, [{ name: "v", projected: { sources } }]),
    ),
    [
      { kind: "Secret", name: "db" },
      { kind: "ConfigMap", name: "flags" },
    ],
  );
});
