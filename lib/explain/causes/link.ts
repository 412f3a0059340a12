import type { KubeObject } from "../../json/object.ts";
import { idOf, type ObjectId } from "../../status/related.ts";
import type { Problem } from "./problem.ts";

export type Link = {
  relation:
    | "child"
    | "inventory"
    | "dependency"
    | "source"
    | "reference"
    /** It keeps the object from being deleted. */
    | "holder"
    /** It should have made the missing Secret. */
    | "maker"
    /** Requests go to it: from an Ingress to a Service, and from there to pods. */
    | "backend"
    /** It should act on the object. */
    | "controller";
  id: ObjectId;
  /** Absent where it does not exist, or need not be read. */
  object?: KubeObject;
  /** What is wrong with it, where the link itself shows that. */
  problem?: Problem;
  field?: string;
  /** The messages of the object that links here name it. */
  mentioned: boolean;
};

/** `unread` are clauses that say why there may be more links. */
export type Links = { links: Link[]; unread: string[] };

export const ABSENT: Problem = { code: "Absent", message: "it does not exist", stuck: true };

/** To an object that is known to matter, and so counts as mentioned. */
export function linkTo(relation: Link["relation"], object: KubeObject, problem?: Problem): Link {
  return { relation, id: idOf(object), object, problem, mentioned: true };
}
