// Compares plain data by value. Signals compare by identity, and the workspace is rebuilt with each change.
import { computed, type ReadonlySignal } from "@preact/signals";

/** The order of keys counts too. */
export const isSameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** Like `computed`, but it keeps its last value while a new one has the same JSON. */
export function computedJson<Value>(compute: () => Value): ReadonlySignal<Value> {
  const json = computed(() => JSON.stringify(compute()));
  return computed(() => JSON.parse(json.value) as Value);
}
