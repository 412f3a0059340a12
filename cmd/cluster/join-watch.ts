import type { KubeObject } from "../../lib/json/object.ts";
import type { KubeClient } from "../../lib/kube/client.ts";
import type { KubeError } from "../../lib/kube/errors.ts";
import { type Follower, follow, type Watch } from "./follow.ts";
import type { Join } from "./join.ts";
import { concernsOneRead } from "./operators.ts";
import { recordTarget, whyUnreadable } from "./records.ts";

type Stream = "objects" | "records";

type JoinListener = {
  /** Called for every event after both lists have ended, in order. */
  touched(key: string): void;
  listed(): void;
  interrupted(stream: Stream, error?: KubeError): void;
};

/** Keeps a join current by watching its objects, at the tracked version, and their records. */
export async function watchJoin(
  client: KubeClient,
  { join, target, names }: Watch & { join: Join },
  listener: JoinListener,
  signal: AbortSignal,
): Promise<void> {
  const { tracker } = join;
  const unlisted = new Set<Stream>(tracker ? ["objects", "records"] : ["objects"]);
  const touch = (key: string): void => {
    if (unlisted.size === 0) listener.touched(key);
  };
  const listed = (stream: Stream): void => {
    if (unlisted.delete(stream) && unlisted.size === 0) listener.listed();
  };
  const connection = (stream: Stream): Pick<Follower, "listed" | "interrupted"> => ({
    listed: () => listed(stream),
    interrupted: (error) => listener.interrupted(stream, error),
  });

  const objects: Follower = {
    ...connection("objects"),
    changed(object: KubeObject) {
      if (names?.has(object.metadata.name ?? "") !== false) touch(join.setObject(object));
    },
    deleted: (object) => touch(join.deleteObject(object)),
  };
  const records: Follower = {
    ...connection("records"),
    changed: (record) => touch(join.setRecord(record)),
    deleted: (record) => touch(join.deleteRecord(record)),
  };
  await Promise.all([
    follow(client, { ...target, type: tracker?.kind.type ?? target.type }, objects, signal),
    tracker &&
      follow(client, recordTarget(tracker, target), records, signal).catch((error) => {
        if (!concernsOneRead(error)) throw error;
        join.unreadable = whyUnreadable(error, tracker);
        for (const key of join.objects.keys()) touch(key);
        listed("records");
      }),
  ]);
}
