// The state of the current series, on which the panels, the tools and the keys act.
import { computed } from "@preact/signals";
import type { Navigation, Settings } from "./schema";
import { current } from "./series_state";

export const series = computed(() => current.value.series.value);
export const isReady = computed(() => current.value.isReady.value);
export const details = computed(() => current.value.details.value);
export const settings = computed(() => current.value.settings.value);
export const navigation = computed(() => current.value.navigation.value);
export const frame = computed(() => current.value.frame.value);

export const navigate = (change: Partial<Navigation>): void => current.value.navigate(change);

export function edit(change: Partial<Settings>, gesture?: string): void {
  if (isReady.value) current.value.edit(change, gesture);
}

export const undo = (): void => current.value.undo();
export const redo = (): void => current.value.redo();
