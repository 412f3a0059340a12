import { advanceController } from "./advance.ts";
import { collectController } from "./collect.ts";
import type { Controller } from "./controller.ts";
import { heldReadyController } from "./held-ready.ts";
import { inferController } from "./infer.ts";
import { slowResyncController } from "./slow-resync.ts";
import { stampController } from "./stamp.ts";

// Of two writes that are due together, the earlier in this list goes first: a stamp copies what the record says.
const FACTORIES = [
  collectController,
  advanceController,
  inferController,
  slowResyncController,
  stampController,
  heldReadyController,
];

type Deps = Parameters<typeof collectController>[0] &
  Parameters<typeof inferController>[0] &
  Parameters<typeof slowResyncController>[0] &
  Parameters<typeof stampController>[0];

export function createControllers(deps: Deps): Controller[] {
  return FACTORIES.map((create) => create(deps));
}
