import { shortHash } from "../../lib/diff/hash.ts";
import type { Assessed } from "../../lib/status/assess.ts";
import { currentHash } from "../../lib/status/assess.ts";
import { withoutMiddle } from "../../lib/text/middle.ts";
import { objectName } from "../../lib/text/words.ts";
import { printable } from "../output/printable.ts";
import { type Cell, table } from "../output/table.ts";
import {
  appliedHash,
  generationText,
  HEALTH_PAINT,
  operatorOf,
  readyText,
  STATE_PAINT,
  sinceText,
  stateText,
  whyText,
} from "../render/status.ts";

type StatusOptions = {
  now: number;
  wide?: boolean;
  /** Name each row as TYPE/NAME, even if all have one type. */
  kinds?: boolean;
  namespaces?: boolean;
  width?: number;
};

// With less room than this, WHY has lines of its own.
const MIN_WHY_WIDTH = 60;
const WHY_LINES = 3;
const MIN_ROOM = 20;

export function statusLines(items: Assessed[], options: StatusOptions): string[] {
  const { now, wide, namespaces, width } = options;
  const varies = (key: (item: Assessed) => unknown): boolean => new Set(items.map(key)).size > 1;
  const kinds = options.kinds || varies(({ object }) => object.kind);
  const showsNamespace = namespaces || varies(({ object }) => object.metadata.namespace);
  const groups = hasNamesakes(items);
  const hash = (value: string | undefined): string => (value ? shortHash(value) : "-");
  const columns: [title: string, shown: unknown, cell: (item: Assessed) => Cell][] = [
    ["NAMESPACE", showsNamespace, ({ object }) => object.metadata.namespace ?? "-"],
    [
      "NAME",
      true,
      ({ object }) => (kinds || groups ? objectName(object, groups) : (object.metadata.name ?? "-")),
    ],
    ["OPERATOR", wide || items.some(({ tracker }) => tracker?.shared), (item) => operatorOf(item) ?? "-"],
    ["STATE", true, ({ assessment }) => [stateText(assessment), STATE_PAINT[assessment.state]]],
    ["HEALTH", true, healthCell],
    ["FOR", true, ({ assessment }) => sinceText(assessment, now)],
    ["GEN", true, generationText],
    ["READY", true, readyText],
    ["HASH", wide, (item) => hash(currentHash(item, item.assessment))],
    ["APPLIED", wide, (item) => hash(appliedHash(item))],
    ["CHANGES", wide, changesCell],
    ["WHY", true, (item) => whyText(item, now)],
  ];
  const shown = columns.filter(([, isShown]) => isShown);
  const rows = items.map((item) => shown.map(([, , cell]) => cell(item)));
  const titles = shown.map(([title]) => title);
  if (wide || !width) return table([titles, ...rows]);
  const whys = items.map((item) => printable(whyText(item, now)));
  const [header = "", ...starts] = table([titles, ...rows].map((row) => row.slice(0, -1)));
  const used = starts.reduce((most, line) => Math.max(most, line.length), header.length) + 2;
  const fits = width - used >= MIN_WHY_WIDTH || whys.every((why) => used + why.length <= width);
  if (fits) return table([titles, ...rows], { width });
  return [header, ...starts.flatMap((line, index) => [line, ...below(whys[index] ?? "", width)])];
}

/** WHY under its row, broken between words. */
function below(why: string, width: number): string[] {
  const room = Math.max(width - 2, MIN_ROOM);
  const pattern = new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S{${room}}`, "gu");
  return (withoutMiddle(why, room * WHY_LINES).match(pattern) ?? []).map((line) => `  ${line}`);
}

function healthCell({ assessment }: Assessed): Cell {
  const { health } = assessment.health;
  return health ? [health, HEALTH_PAINT[health]] : "-";
}

function changesCell({ assessment: { recordStatus, changes, redacted } }: Assessed): Cell {
  return recordStatus?.comparison ? `${changes.length + redacted.length}` : "-";
}

/** Two groups may each have a kind of one name, such as Cluster. */
function hasNamesakes(items: Assessed[]): boolean {
  const distinct = (qualified: boolean): number =>
    new Set(items.map(({ object }) => objectName({ ...object, metadata: {} }, qualified))).size;
  return distinct(true) > distinct(false);
}
