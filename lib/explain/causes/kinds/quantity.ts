import { quantityToScalar } from "@kubernetes/client-node/dist/util.js";
import type { Json } from "../../../json/json.ts";

/** The number that `500m` or `2Gi` stands for. Undefined for anything else. */
export function amountOf(quantity: Json | undefined): number | undefined {
  if (typeof quantity !== "string" && typeof quantity !== "number") return undefined;
  try {
    return Number(quantityToScalar(String(quantity)));
  } catch {
    return undefined;
  }
}

export function amountText(resource: string, amount: number): string {
  const rounded = (unit: number): number => Number((amount / unit).toFixed(2));
  if (resource === "cpu") return amount < 1 ? `${rounded(0.001)}m` : `${rounded(1)}`;
  if (!/memory|storage|hugepages/.test(resource)) return `${amount}`;
  return amount < 2 ** 30 ? `${rounded(2 ** 20)}Mi` : `${rounded(2 ** 30)}Gi`;
}
