/** npm installs the package even when it may not, or cannot, build SQLite. No retry would mend that. */
export async function requireSqlite(): Promise<void> {
  try {
    const { default: Sqlite } = await import("better-sqlite3");
    new Sqlite(":memory:").close();
  } catch (error) {
    const [cause] = (error as Error).message.replace(/ Tried:/, "").split("\n");
    throw new Error(
      `the SQLite addon does not load (${cause}): install again with this Node, and let npm run the scripts of better-sqlite3 (see docs/how-to/install.md)`,
    );
  }
}
