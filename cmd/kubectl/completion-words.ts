import type { Option } from "commander";
import { loadKubeconfig } from "../../lib/kube/config/kubeconfig.ts";
import { resourceName } from "../../lib/kube/resource.ts";
import type { Session } from "./session.ts";

/** What may follow `args` in `TYPE NAME…` or `TYPE/NAME…`. */
export async function objectWords(session: Session, args: string[], partial: string): Promise<string[]> {
  const [first] = args;
  const unused = (words: string[]): string[] => words.filter((word) => !args.includes(word));
  if (first && !first.includes("/")) return unused(await objectNames(session, first));
  const [type = "", name] = partial.split("/");
  if (name !== undefined)
    return unused((await objectNames(session, type)).map((found) => `${type}/${found}`));
  const earlier = partial.slice(0, partial.lastIndexOf(",") + 1);
  return (await typeNames(session)).map((found) => earlier + found);
}

export async function optionWords(session: Session, option: Option): Promise<string[]> {
  const name = option.name();
  if (name === "context" || name === "cluster" || name === "user") {
    return [...(await loadKubeconfig(session.flags.kubeconfig))[`${name}s`].keys()];
  }
  if (name.endsWith("namespace")) return objectNames(session, "namespaces");
  return /<type/i.test(option.flags) ? typeNames(session) : [];
}

async function typeNames(session: Session): Promise<string[]> {
  const types = await (await session.discovery()).all();
  return types
    .filter(({ verbs }) => verbs.includes("get"))
    .map(resourceName)
    .sort();
}

async function objectNames(session: Session, text: string): Promise<string[]> {
  const client = await session.client();
  const types = await (await session.discovery()).resolve(text);
  const lists = types.map((type) => client.list(type, { namespace: client.namespace, metadataOnly: true }));
  return (await Promise.all(lists)).flat().map(({ metadata }) => metadata.name ?? "");
}
