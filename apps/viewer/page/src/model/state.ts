// The page's global state: the workspace, the details of the current series, and undo.
import { batch, computed, signal, type ReadonlySignal } from "@preact/signals";
import { liveQuery } from "../server/query";
import { throttledVersions, seriesById } from "../server/library";
import type { SeriesDetails, SeriesChoice } from "../server/protocol";
import { PLACEHOLDER_DETAILS, defaultSettings } from "./defaults";
import { defaultNavigation } from "./planes";
import type { Histories, Navigation, PaneName, Settings, View, Workspace } from "./schema";

export type Tool = "window" | "crosshair" | "length" | "angle" | "ellipse" | "lasso";

const MAX_UNDO_STEPS = 100;
const NEW_VIEW: View = { navigation: {}, settings: {} };

export const workspace = signal<Workspace>({
  series: "",
  views: {},
  maximized: null,
  hide_patient: false,
  show_crosshair: true,
  show_crop: true,
  show_series: innerWidth >= 1100,
  panel: innerWidth >= 800 ? "look" : null,
});
export const histories = signal<Histories>({});
export const tool = signal<Tool>("window");
/** Where keys act: the pane that was last under the pointer or in focus. */
export const activePane = signal<PaneName>("axial");

export function updateWorkspace(change: Partial<Workspace>): void {
  workspace.value = { ...workspace.value, ...change };
}

// Each of these signals notifies its readers only when its own part of the workspace changes.
export const seriesId = computed(() => workspace.value.series);
export const maximized = computed(() => workspace.value.maximized);
export const hidesPatient = computed(() => workspace.value.hide_patient);
export const showsCrosshair = computed(() => workspace.value.show_crosshair);
export const showsCrop = computed(() => workspace.value.show_crop);
export const showsSeries = computed(() => workspace.value.show_series);
export const panel = computed(() => workspace.value.panel);
export const view = computed(() =>
  Object.hasOwn(workspace.value.views, seriesId.value) ? workspace.value.views[seriesId.value] : NEW_VIEW,
);
export const series = computed(() => seriesById(seriesId.value));
const ownSettings = computed(() => view.value.settings);
const ownNavigation = computed(() => view.value.navigation);

/** Fetches the details of a series' first time frame, so that default windows stay steady during playback. */
function queryDetails(choose: () => Omit<SeriesChoice, "frame"> | null | undefined): DetailsQuery {
  const params = computed(() => {
    const choice = choose();
    return choice && seriesById(choice.id) ? { series: { ...choice, frame: 0 } } : null;
  });
  const version = computed(() => throttledVersions.value[params.value?.series.id ?? ""] ?? 0);
  const { reply, progress } = liveQuery("describe", () => params.value, version);
  const current = computed(() =>
    JSON.stringify(reply.value?.params) === JSON.stringify(params.value) ? reply.value : null,
  );
  return {
    details: computed(() => current.value?.result ?? null),
    error: computed(() => current.value?.error),
    isEmpty: computed(() => current.value?.result === null),
    progress,
  };
}

/** The state of a request for a series' details. `details` is null until they arrive. */
interface DetailsQuery {
  details: ReadonlySignal<SeriesDetails | null>;
  error: ReadonlySignal<string | undefined>;
  /** A live stack that has no slices yet. */
  isEmpty: ReadonlySignal<boolean>;
  progress: ReadonlySignal<number | null>;
}

export const volumeQuery = queryDetails(() => ({ id: seriesId.value, suv: ownSettings.value.suv ?? false }));
export const isReady = computed(() => volumeQuery.details.value !== null);
export const details = computed(() => volumeQuery.details.value ?? PLACEHOLDER_DETAILS);

const automaticSettings = computed(() => defaultSettings(details.value, series.value));
const automaticNavigation = computed(() => defaultNavigation(details.value));
export const settings = computed<Settings>(() => ({ ...automaticSettings.value, ...ownSettings.value }));
export const navigation = computed<Navigation>(() => ({ ...automaticNavigation.value, ...ownNavigation.value }));
export const frame = computed(() => Math.min(navigation.value.frame, (series.value?.frames ?? 1) - 1));

export const fusedQuery = queryDetails(() => {
  const fused = ownSettings.value.fused;
  return fused && { id: fused.series, suv: fused.suv };
});

export function changeView(change: Partial<View>): void {
  updateWorkspace({ views: { ...workspace.value.views, [seriesId.value]: { ...view.value, ...change } } });
}

/** Moves the camera, the planes or the time frame. Navigation is not undoable. */
export function navigate(change: Partial<Navigation>): void {
  if (isReady.value) changeView({ navigation: { ...ownNavigation.value, ...change } });
}

export const history = computed(() => histories.value[seriesId.value] ?? { past: [], future: [] });
let openGesture: string | undefined;

function setSettings(next: Partial<Settings>, steps: Histories[string]): void {
  batch(() => {
    histories.value = { ...histories.value, [seriesId.value]: steps };
    changeView({ settings: next });
  });
}

/** Changes settings as one undo step. Edits in a row with one `gesture` merge. `undefined` restores a default. */
export function edit(change: Partial<Settings>, gesture?: string): void {
  if (!isReady.value) return;
  const { past } = history.value;
  const goesOn = gesture !== undefined && gesture === openGesture;
  openGesture = gesture;
  const entries = Object.entries({ ...ownSettings.value, ...change }).filter(([, value]) => value !== undefined);
  setSettings(Object.fromEntries(entries), {
    past: goesOn ? past : [...past, ownSettings.value].slice(-MAX_UNDO_STEPS),
    future: [],
  });
}

export function endGesture(): void {
  openGesture = undefined;
}

export function undo(): void {
  const { past, future } = history.value;
  endGesture();
  if (past.length > 0)
    setSettings(past[past.length - 1], { past: past.slice(0, -1), future: [ownSettings.value, ...future] });
}

export function redo(): void {
  const { past, future } = history.value;
  endGesture();
  if (future.length > 0) setSettings(future[0], { past: [...past, ownSettings.value], future: future.slice(1) });
}
