// Recorded incidents, replayed into a real API server. They share the control plane of on-call.test.ts.
import test from "ava";
import type { ControlPlane } from "../../harness/control-plane.ts";
import { eventually } from "../../harness/eventually.ts";
import { startProxy } from "../../harness/proxy.ts";
import { among, recorded } from "../../lib/explain/causes/recorded.ts";
import { golden, timeless } from "../screens/golden.ts";
import { replay } from "./replay.ts";

const NEXT = `main@sha1:${"b".repeat(40)}`;
const REQUEST = "reconcile.fluxcd.io/requestedAt";

/** Resolves once the running command has said this. */
function says(running, pattern: RegExp): Promise<unknown> {
  let text = "";
  running.stderr.on("data", (chunk) => {
    text += chunk;
  });
  return eventually(() => pattern.test(text));
}

export function incidentTests(cluster: () => ControlPlane): void {
  const throughProxy = async (t) => {
    const proxy = await startProxy(cluster());
    t.teardown(() => proxy.stop());
    return proxy;
  };
  const grant = async (namespace: string, user: string, resources: string) => {
    await cluster().kubectl([
      "create",
      "role",
      user,
      "--verb=get,list,watch",
      `--resource=${resources}`,
      "-n",
      namespace,
    ]);
    await cluster().kubectl([
      "create",
      "rolebinding",
      user,
      `--role=${user}`,
      `--user=${user}`,
      "-n",
      namespace,
    ]);
  };

  test.serial(
    "explain draws the chain from a Kustomization to crashing Pods, and reads nothing twice",
    async (t) => {
      const { run } = await replay(cluster(), "shop", "shop");
      golden(
        t,
        "chain-explain",
        timeless(
          (await run("explain kustomization/web")).stdout.replace(/^ {11,}/gm, (indent) =>
            ".".repeat(indent.length),
          ),
        ).replace(/(pod\/db-\w+)-\w+/g, "$1-<id>"),
      );
      const proxy = await throughProxy(t);
      const { items } = JSON.parse(
        (await run(`explain certificate/web -o json --kubeconfig ${proxy.kubeconfig}`)).stdout,
      );
      t.is(items[0].state, "Failed");
      t.deepEqual(items[0].causes.at(-1), {
        apiVersion: "cert-manager.io/v1",
        kind: "Issuer",
        namespace: "shop",
        name: "letsencrypt",
        message: "it does not exist",
      });
      const reads = proxy.requests
        .filter(({ path }) => path.includes("/namespaces/"))
        .map(({ path, query }) => `${path}?${query}`);
      t.deepEqual(reads, [...new Set(reads)]);

      await grant("shop", "ann", "deployments,replicasets");
      await eventually(async () =>
        /Not read .*you may not read pods in shop/.test((await run("explain deployment/db --as=ann")).stdout),
      );
    },
  );

  test.serial("explain learns whether a Secret exists without fetching its data or metadata", async (t) => {
    const { run } = await replay(cluster(), "no-git-secret", "login");
    const proxy = await throughProxy(t);
    const root = async () =>
      JSON.parse(
        (await run(`explain kustomization/web -o json --kubeconfig ${proxy.kubeconfig}`)).stdout,
      ).items[0].causes.at(-1).kind;
    t.is(await root(), "Secret");
    await cluster().apply({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { name: "git-login", namespace: "login" },
      stringData: { password: "hunter2" },
    });
    t.is(await root(), "GitRepository");
    const reads = proxy.requests.filter(({ path }) => path.includes("/secrets"));
    t.deepEqual(
      reads.map(({ headers, query }) => `${headers.accept} ${query.get("includeObject")}`),
      Array(2).fill("application/json;as=Table;g=meta.k8s.io;v=v1 None"),
    );
  });

  test.serial("a Kustomization behind its source is Pending until it applies that revision", async (t) => {
    const { run, setStatus } = await replay(cluster(), "healthy", "commit");
    await setStatus("GitRepository/shop", { artifact: { revision: NEXT } });
    t.regex((await run("status kustomization/web")).stdout, /Pending.*main@sha1:bbbbbbb/);
    t.regex(
      (await run("history kustomization/web")).stdout,
      /^main@sha1:03fa086 .* applied\nmain@sha1:bbbbbbb .* waiting$/m,
    );
    const waiting = run("wait kustomization/web");
    await says(waiting, /which it has not applied/);
    await setStatus("Kustomization/web", { lastAppliedRevision: NEXT, lastAttemptedRevision: NEXT });
    const { exitCode, stdout } = await waiting;
    t.is(exitCode, 0);
    t.regex(stdout, /main@sha1:bbbbbbb/);

    await grant("commit", "bob", "kustomizations");
    const blind = await eventually(async () => {
      const result = await run("wait kustomization/web --as=bob --timeout=0");
      return result.exitCode !== 1 && result;
    });
    t.is(blind.exitCode, 7);
    t.regex(blind.stderr, /you may not read gitrepositories in commit/);
  });

  for (const [index, words] of [
    "kustomization/web --with-source",
    "kustomization/web gitrepository/shop",
  ].entries()) {
    test.serial(`trigger ${words} --wait ends only when the fetched revision is applied`, async (t) => {
      const { run, get, setStatus } = await replay(cluster(), "healthy", `fetch-${index}`);
      const answer = async (name: string, status = {}) => {
        const lastHandledReconcileAt = await eventually(
          async () => (await get(name)).metadata.annotations?.[REQUEST],
        );
        await setStatus(name, { lastHandledReconcileAt, ...status });
      };
      const running = run(`trigger ${words} --wait`);
      const [fetching, behind] = [says(running, /yet to fetch/), says(running, /which it has not applied/)];
      await answer("Kustomization/web");
      await fetching;
      await answer("GitRepository/shop", { artifact: { revision: NEXT } });
      await behind;
      await setStatus("Kustomization/web", { lastAppliedRevision: NEXT, lastAttemptedRevision: NEXT });
      const { exitCode, stdout } = await running;
      t.is(exitCode, 0);
      t.regex(stdout, /kustomization\/web reconciled.*revision main@sha1:bbbbbbb is applied/);
    });
  }

  test.serial(
    "trigger --with-source --wait fails when the fetch does, and refuses an object with no source",
    async (t) => {
      const { run, get, setStatus } = await replay(cluster(), "healthy", "unfetched");
      const running = run("trigger kustomization/web --with-source --wait");
      const lastHandledReconcileAt = await eventually(
        async () => (await get("GitRepository/shop")).metadata.annotations?.[REQUEST],
      );
      const { conditions } = among(recorded("wrong-branch"), "GitRepository/shop").status;
      await setStatus("GitRepository/shop", { lastHandledReconcileAt, conditions });
      t.like(await running, { exitCode: 3, stdout: "" });
      t.regex((await run("trigger deployment/web --with-source")).stderr, /--with-source is for a Flux/);
    },
  );

  test.serial("explain --local gives the causes in a saved namespace, and takes a name", async (t) => {
    const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: recorded("quota") });
    const local = (...words: string[]) =>
      cluster().kubectl(["reconcile", "explain", "--local", "-f", "-", ...words], { input, reject: false });
    const { stdout } = await local();
    t.regex(stdout, /^resourcequota\/small in \w+: it is exceeded.*\n +Affects +deployment\/web\n/);
    t.is(
      JSON.parse((await local("replicasets", "-o", "json")).stdout).items[0].causes[0].kind,
      "ResourceQuota",
    );
    t.regex((await local("job/web")).stderr, /the files have no job\/web; their kinds are deployment/);
  });
}
