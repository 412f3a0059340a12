import { says } from "./conditions.ts";

export const seen = { observedGeneration: 2 };
export const make = (status, { type = "a.example.com/v1 A", spec = {}, ...metadata } = {}) => {
  const [apiVersion, kind] = type.split(" ");
  return { apiVersion, kind, metadata: { name: "a", generation: 2, ...metadata }, spec, status };
};
export const current = (text, more = {}, options = {}) => make(says(text, { ...seen, ...more }), options);
