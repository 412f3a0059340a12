import test from "ava";
import widthOf from "string-width";
import { Board } from "../../../cmd/watch/view/board.ts";
import { frameLines } from "../../../cmd/watch/view/frame.ts";
import { Screen } from "../../../cmd/watch/view/screen.ts";
import { assess } from "../../../lib/status/assess.ts";

function bucket(name, message?) {
  const ready = message
    ? { type: "Ready", status: "False", reason: "CreateFailed", message }
    : { type: "Ready", status: "True" };
  const object = {
    apiVersion: "demo.example.com/v1",
    kind: "Bucket",
    metadata: { name, namespace: "prod", generation: 1 },
    status: { observedGeneration: 1, conditions: [ready] },
  };
  return { key: name, ...assess({ object }, 0) };
}

function view(items, page: string[] = []) {
  const board = new Board();
  for (const item of items) board.set(item, 0);
  const screen = new Screen(board, { page: async () => page, redraw() {} });
  const draw = (columns = 80, lines = 23) =>
    frameLines(screen, { columns, lines, now: 0, title: "buckets", namespaces: true });
  return { board, screen, draw };
}

test("a frame fits every size of terminal, with double-width text and long names", async (t) => {
  const wide = "バケットを作成できません🚫 ".repeat(20);
  const { screen, draw } = view([bucket("a", wide), bucket("b".repeat(253), wide), bucket("c")], [wide]);
  for (const key of ["g", "e"]) {
    screen.press(key);
    await screen.refresh();
    for (const columns of [5, 20, 41, 79, 80, 200]) {
      for (const lines of [1, 5, 23]) {
        const frame = draw(columns, lines);
        t.is(frame.length, lines);
        t.deepEqual(
          frame.filter((line) => widthOf(line) > columns),
          [],
        );
      }
    }
  }
});

test("among thousands of rows the worst comes first, and the cursor pages, filters and keeps its object", (t) => {
  const names = Array.from({ length: 5000 }, (_, index) => `b${String(index).padStart(4, "0")}`);
  const { board, screen, draw } = view(names.map((name) => bucket(name, name === "b4321" && "quota")));
  const shown = () => /^> prod +(\S+)[\s\S]* (\d+\/\d+)$/m.exec(draw().join("\n")).slice(1);
  t.deepEqual(shown(), ["b4321", "1/5000"]);
  screen.press("pageDown");
  t.deepEqual(shown(), ["b0016", "18/5000"]);
  screen.press("end");
  t.deepEqual(shown(), ["b4999", "5000/5000"]);
  board.set(bucket("b4999", "quota"), 0);
  t.deepEqual(shown(), ["b4999", "2/5000"]);
  screen.type("/QUOTA b43\r");
  t.deepEqual(shown(), ["b4321", "1/1"]);
  board.delete("b4321");
  t.regex(draw().join("\n"), /Nothing matches the filter/);
});

test("a long line of a page wraps under its text, however wide the labels are", async (t) => {
  const page = ["Record  one two three four five six", "Last run   one two three four five six"];
  const { screen, draw } = view([bucket("a")], page);
  screen.press("e");
  await screen.refresh();
  t.deepEqual(draw(30).slice(2, 6), [
    "Record  one two three four",
    "        five six",
    "Last run   one two three four",
    "           five six",
  ]);
});
