// What an Ingress needs: its backends, a controller for its class, and its certificates.
import { field } from "../../../json/json.ts";
import { listOf, text } from "../../../status/signals.ts";
import { listed } from "../../../text/words.ts";
import { examineCaller } from "./callers.ts";
import { ageOf, broken, type Examination, type Examined, NEW_MS } from "./examination.ts";
import { examineTls } from "./ingress-tls.ts";

export async function examineIngress(examined: Examined): Promise<Examination> {
  const backends = await examineCaller(examined);
  if (backends.problem) return backends;
  const found = (await missingClass(examined)) ?? (await examineTls(examined));
  const own: Examination =
    found.problem?.stuck && ageOf(examined.object, examined.now) < NEW_MS
      ? { problem: { code: "Waiting", message: found.problem.message, stuck: false } }
      : found;
  return {
    problem: own.problem,
    links: [backends, own].flatMap(({ links = [] }) => links),
    unread: [backends, own].flatMap(({ unread = [] }) => unread),
  };
}

/** Some controllers serve a class that has no object, and some write no address. So it takes both. */
async function missingClass({
  object: { spec, status },
  reader,
}: Examined): Promise<Examination | undefined> {
  const name = text(spec, "ingressClassName");
  if (!name || listOf(field(status, "loadBalancer", "ingress")).length > 0) return undefined;
  const { objects, unread, unsaved } = await reader.list({
    kinds: ["IngressClass"],
    group: "networking.k8s.io",
  });
  const names = objects.map(({ metadata }) => metadata.name ?? "");
  if (unsaved || unread.length > 0 || names.includes(name)) return undefined;
  const message = `its class ${name} does not exist, and it has no address; the cluster has ${listed(names, 5) || "none"}`;
  const correct = "install a controller for that class, or correct the ingressClassName";
  return { problem: broken(message, { correct, likely: true }) };
}
