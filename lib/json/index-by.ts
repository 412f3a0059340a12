/** Of items with one key, the last stays. Unlike `new Map(items.map(…))`, it makes no pair for each item. */
export function indexBy<Key, Item>(items: Item[], keyOf: (item: Item) => Key): Map<Key, Item> {
  const index = new Map<Key, Item>();
  for (const item of items) index.set(keyOf(item), item);
  return index;
}
