import test from "ava";
import { printable } from "../../../cmd/output/printable.ts";

test("controls, line breaks and reordering marks are escaped", (t) => {
  t.is(
    printable("a\r\n\t\u001b]0;b\u0007\u009b\u007f\u2028\u202e"),
    "a\\r\\n\\t\\u001b]0;b\\u0007\\u009b\\u007f\\u2028\\u202e",
  );
});

test("ordinary text in any script is kept", (t) => {
  t.is(printable('zoë → 東京 👩‍👧 "C:\\n"'), 'zoë → 東京 👩‍👧 "C:\\n"');
});
