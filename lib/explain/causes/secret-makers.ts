// The objects that make a Secret. When it is missing, the fault is theirs, and creating it by hand is wrong.

import type { KubeObject } from "../../json/object.ts";
import { groupKind, type ObjectId, type ObjectReader } from "../../status/related.ts";
import { hasStatus, text } from "../../status/signals.ts";
import type { Link, Links } from "./link.ts";
import { linkTo } from "./link.ts";
import type { Problem } from "./problem.ts";

const MAKERS: { group: string; kind: string; secretOf: (maker: KubeObject) => string | undefined }[] = [
  { group: "cert-manager.io", kind: "Certificate", secretOf: ({ spec }) => text(spec, "secretName") },
  {
    group: "external-secrets.io",
    kind: "ExternalSecret",
    secretOf: ({ metadata, spec }) =>
      ["Merge", "None"].includes(text(spec, "target", "creationPolicy") ?? "")
        ? undefined
        : (text(spec, "target", "name") ?? metadata.name),
  },
  { group: "bitnami.com", kind: "SealedSecret", secretOf: ({ metadata }) => metadata.name },
];

const UNTOUCHED: Problem = {
  code: "Warning",
  message: "it should make the Secret, and has no status, so its operator may not be running",
  stuck: true,
};

/** It costs one list in the namespace for each of these kinds that the cluster serves. */
export async function readMakers(absent: ObjectId, reader: ObjectReader): Promise<Links> {
  if (groupKind(absent) !== "/Secret" || !absent.namespace) return { links: [], unread: [] };
  const lists = await Promise.all(
    MAKERS.map(async ({ group, kind, secretOf }) => {
      // `guessed`: a kind that is not served is no reason to run discovery again.
      const { objects, unread } = await reader.list(
        { kinds: [kind], group, guessed: true },
        absent.namespace,
      );
      return { makers: objects.filter((object) => secretOf(object) === absent.name), unread };
    }),
  );
  const linkToMaker = (object: KubeObject): Link => ({
    ...linkTo("maker", object, hasStatus(object) ? undefined : UNTOUCHED),
    mentioned: false,
  });
  return {
    links: lists.flatMap(({ makers }) => makers.map(linkToMaker)),
    unread: lists.flatMap(({ unread }) => unread),
  };
}
