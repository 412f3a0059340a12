import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { json } from "node:stream/consumers";
import { eventually } from "../../harness/eventually.ts";

/**
 * A mutating webhook on the updates in one namespace, until the test ends. `review` gets the new and the old object,
 * and gives `{patch}`, `{deny}` or `{warnings}`. `name` is an object on which to probe that it is in force.
 */
export async function webhook(t, cluster, s, name: string, review) {
  const { namespace } = (await s.get(name)).metadata;
  const cert = readFileSync(cluster.certFile);
  let isInForce = false;
  const server = createServer({ cert, key: readFileSync(cluster.keyFile) }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const isProbe = request.options.fieldManager === "probe";
    isInForce = true;
    const { patch, deny, warnings } = isProbe ? {} : review(request.object, request.oldObject);
    const mutation = patch && { patchType: "JSONPatch", patch: btoa(JSON.stringify(patch)) };
    const response = { uid: request.uid, allowed: !deny, status: deny, warnings, ...mutation };
    outgoing.writeHead(200, { "content-type": "application/json" });
    outgoing.end(JSON.stringify({ apiVersion, kind, response }));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.teardown(() => server.close().closeAllConnections());
  await cluster.apply({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: namespace },
    webhooks: [
      {
        name: "guard.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        timeoutSeconds: 30,
        namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": namespace } },
        clientConfig: {
          url: `https://127.0.0.1:${server.address().port}`,
          caBundle: cert.toString("base64"),
        },
        rules: [
          { apiGroups: ["db.example.com"], apiVersions: ["*"], operations: ["UPDATE"], resources: ["*"] },
        ],
      },
    ],
  });
  await eventually(async () => (await s.patch(name, {}, "probe")) && isInForce);
}
