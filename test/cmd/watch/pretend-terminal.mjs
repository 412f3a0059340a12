// Preloaded into the plugin, to make its pipes pass for a terminal whose size the test sets. Node has no pty of its own.
const [columns, rows] = process.env.TERMINAL_SIZE.split("x").map(Number);
Object.assign(process.stdout, { isTTY: true, columns, rows });
Object.assign(process.stdin, { isTTY: true, setRawMode: (raw) => process.send({ raw }) });
process.on("message", (size) => Object.assign(process.stdout, size).emit("resize"));
