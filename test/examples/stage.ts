// What the tables of an operator with steps do to it, and see of it.
import assert from "node:assert/strict";
import { join } from "node:path";
import type { Example } from "./example.ts";
import { Relay } from "./relay.ts";
import type { Rig } from "./rig.ts";

export const SECRETS = { group: "", version: "v1", kind: "Secret", plural: "secrets", namespaced: true };
export const DEPLOYMENTS = {
  group: "apps",
  version: "v1",
  kind: "Deployment",
  plural: "deployments",
  namespaced: true,
};
export const ONCE = { seed: 1, roles: 1, password: 1 };

/** The rig's sidecar must be on a socket. */
export function stageOf(rig: Rig<Example>) {
  const { cluster, namespace, example } = rig;
  const relay = new Relay(rig.address.slice("unix:".length));
  const relaySocket = join(cluster.dir, `${namespace}-relay.sock`);

  const runs = async (resource) => {
    const count = (step) => example.runs(rig, example.steps[step], resource);
    return { seed: await count("seed"), roles: await count("roles"), password: await count("password") };
  };
  const resources = async (prefix) =>
    (await example.resources(rig)).filter((name) => name.startsWith(prefix));
  const setSecret = (name, password) =>
    cluster.apply({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace, name },
      stringData: { password },
    });
  const set = (name, grant = "good", resource = name) => rig.set(name, example.spec(resource, name, grant));
  const conditions = async (name) => {
    const { metadata, status } = await rig.get(name);
    const current = status.conditions.filter((found) => found.observedGeneration === metadata.generation);
    return Object.fromEntries(current.map((found) => [found.type, found]));
  };
  const becomes = (name, reason) => rig.until(async () => (await conditions(name)).Ready.reason === reason);
  const applied = async (name) => {
    await becomes(name, "Applied");
    await rig.applied(name);
  };
  /** Each test leaves no object behind, and so also tests a deletion. */
  const create = async (t, name, grant = "good") => {
    await setSecret(name, "first");
    await set(name, grant);
    t.teardown(async () => {
      await rig.remove(name);
      assert.deepEqual(await resources(name), []);
    });
    if (grant === "good") await applied(name);
  };
  /** Waits until a pass that followed `cause` has left nothing to do. */
  const settled = async (name, cause, ends = ["none", "succeeded"]) => {
    relay.seen.clear();
    await cause();
    await rig.until(() => ends.some((end) => relay.seen.has(`${name} ${end}`)));
  };
  const restartSidecar = async (options = {}) => {
    await rig.sidecar.stop();
    relay.seen.clear();
    await rig.startSidecar({ dataDir: rig.sidecar.dataDir, ...options });
  };
  const stopPod = async () => {
    await rig.operator.stop();
    await rig.sidecar.stop();
    relay.seen.clear();
  };
  const replacePod = async (options = {}) => {
    await stopPod();
    await rig.startSidecar(options);
    await rig.startOperator();
  };
  const upgrade = async (release = {}) => {
    await stopPod();
    relay.release = release;
    await replacePod();
  };
  let listening: Promise<void> | undefined;
  /** Restarts the operator, unless its calls already pass through the relay. */
  const useRelay = async () => {
    listening ??= relay.listen(relaySocket);
    await listening;
    if (rig.operatorAddress === `unix:${relaySocket}`) return;
    rig.operatorAddress = `unix:${relaySocket}`;
    await rig.startOperator();
  };
  const plugin = async (...words) => (await cluster.kubectl(["reconcile", ...words, "-n", namespace])).stdout;
  const child = (name) => cluster.client.get(DEPLOYMENTS, { namespace, name });
  const imageOf = async (name) => (await child(name))?.spec.template.spec.containers[0].image;
  /** As the Deployment's controller would, of which this cluster has none. */
  const setReady = async (name, isReady) => {
    const { metadata } = await rig.until(() => child(name));
    const ready = isReady ? 1 : 0;
    const status = {
      observedGeneration: metadata.generation,
      replicas: 1,
      updatedReplicas: 1,
      readyReplicas: ready,
      availableReplicas: ready,
    };
    await cluster.client.patch(
      DEPLOYMENTS,
      { namespace, name },
      { status },
      { type: "merge", subresource: "status" },
    );
  };
  return {
    imageOf,
    setReady,
    relay,
    runs,
    resources,
    setSecret,
    set,
    conditions,
    becomes,
    applied,
    create,
    settled,
    restartSidecar,
    stopPod,
    replacePod,
    upgrade,
    useRelay,
    plugin,
  };
}
