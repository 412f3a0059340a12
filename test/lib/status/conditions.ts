/** `Ready=False:Reason@1` is a condition with that reason and observedGeneration. */
function conditions(text: string) {
  return text.split(" ").map((word) => {
    const [, type, status, reason, generation] = /^([\w.]+)=(\w+)(?::(\w+))?(?:@(-?\d+))?$/.exec(word);
    return { type, status, reason, ...(generation && { observedGeneration: Number(generation) }) };
  });
}
export const says = (text: string, more = {}) => ({ conditions: conditions(text), ...more });
