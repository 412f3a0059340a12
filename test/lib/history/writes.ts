export const minute = (count) => Date.UTC(2027, 0, 1, 0, count);
export const time = (count) => new Date(minute(count)).toISOString();
export const wrote = (manager, at, fieldsV1 = { "f:data": { "f:key": {} } }) => ({
  manager,
  time: time(at),
  fieldsV1,
});

export const config = (managedFields, more = {}) => ({
  kind: "Secret",
  metadata: { name: "db", namespace: "shop", creationTimestamp: time(0), managedFields, ...more },
});
