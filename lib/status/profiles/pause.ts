export { switchPaths } from "../pause-note.ts";
