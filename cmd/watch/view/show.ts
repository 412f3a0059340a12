import type { KubeError } from "../../../lib/kube/errors.ts";
import { capitalised } from "../../../lib/text/words.ts";
import { spansNamespaces } from "../../cluster/select.ts";
import type { ClusterWatch } from "../../cluster/watch.ts";
import { serverNow } from "../../kubectl/clock.ts";
import { reportError } from "../../kubectl/exit.ts";
import type { Target } from "../../kubectl/selection.ts";
import { rolloutLines } from "../../render/rollouts.ts";
import { isUnreadKey } from "../coverage.ts";
import type { View } from "../listener.ts";
import { clusterActions } from "./actions.ts";
import { Board } from "./board.ts";
import { frameLines } from "./frame.ts";
import { Screen } from "./screen.ts";
import type { Terminal } from "./terminal.tsx";

type Live = {
  cluster: ClusterWatch;
  targets: Target[];
  /** No type was named. */
  everything: boolean;
  /** Follows the objects until `quit`. */
  run(view: View): Promise<void>;
  quit(): void;
};

// However many events come, the rows are sorted and drawn no more often than this.
const FRAME_MS = 250;
// Ages count seconds.
const TICK_MS = 1000;

/** The terminal is taken over only after the first lists, so a login prompt or an error stays in sight. */
export async function showLive({ cluster, targets, everything, run, quit }: Live): Promise<void> {
  const { openTerminal } = await importTerminal();
  const namespaces = spansNamespaces(targets);
  const title = titleOf(targets, everything);
  const board = new Board({ everything });
  let terminal: Terminal | undefined;
  let timer: NodeJS.Timeout | undefined;
  let errors: KubeError[] = [];
  let outage: KubeError | undefined;
  let caveat: string | undefined;
  let rollouts: string[] = [];
  let drawnAt = -Infinity;

  const redraw = (): void => terminal?.redraw();
  const actions = clusterActions(cluster);
  const screen = new Screen(board, {
    page: async (page, key) =>
      isUnreadKey(key) ? [board.get(key)?.why ?? "The fault is over."] : actions.page(page, key),
    propose: actions.propose,
    redraw,
    quit,
  });
  const lines = (size: { columns: number; lines: number }): string[] => {
    const warning = outage ? `Not up to date: ${outage.message}` : (errors[0]?.message ?? caveat);
    return frameLines(screen, { ...size, now: serverNow(), title, namespaces, warning, rollouts });
  };
  const tick = (): void => {
    if (performance.now() - drawnAt < TICK_MS) return;
    drawnAt = performance.now();
    if (screen.open) void screen.refresh();
    else redraw();
  };

  const remove = (key: string): void => {
    board.delete(key);
    drawnAt = -Infinity;
  };

  try {
    await run({
      changed(item) {
        board.set(item, serverNow());
        if (item.missingRecord?.cause === "hidden") caveat ??= `${capitalised(item.missingRecord.why)}.`;
        drawnAt = -Infinity;
      },
      deleted: remove,
      withdrawn: remove,
      interrupted(error) {
        outage = error;
      },
      note(text) {
        caveat = text;
      },
      rollouts(items) {
        rollouts = rolloutLines(items);
      },
      ready(found) {
        errors = found;
        terminal = openTerminal({ lines, screen, quit });
        timer = setInterval(tick, FRAME_MS);
      },
    });
  } finally {
    clearInterval(timer);
    await terminal?.close();
    errors.forEach(reportError);
  }
}

/** ink reads these as it loads, and draws nothing if one is set. But there is a terminal, so someone is looking. */
async function importTerminal(): Promise<typeof import("./terminal.tsx")> {
  const saved = ["CI", "CONTINUOUS_INTEGRATION"].flatMap((name) =>
    name in process.env ? [[name, process.env[name]] as const] : [],
  );
  for (const [name] of saved) delete process.env[name];
  try {
    return await import("./terminal.tsx");
  } finally {
    Object.assign(process.env, Object.fromEntries(saved));
  }
}

function titleOf(targets: Target[], everything: boolean): string {
  const types = [...new Set(targets.map(({ type }) => type.plural))];
  const what = everything ? "everything" : types.length > 2 ? `${types.length} types` : types.join(", ");
  const namespace = targets.find((target) => target.namespace)?.namespace;
  return spansNamespaces(targets) || !namespace ? what : `${what} in ${namespace}`;
}
