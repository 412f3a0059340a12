import type { StatusMode } from "../../lib/api/placement.ts";

export type InjectFlags = {
  filename?: string[];
  recursive?: boolean;
  track?: string[];
  config?: string;
  image?: string;
  operator?: string;
  watchNamespace?: string[];
  selector?: string;
  status?: StatusMode;
  container?: string;
  socket?: boolean;
  metricsPort?: string;
  memory?: string;
  disk?: string;
  standalone?: boolean;
  remove?: boolean;
};
