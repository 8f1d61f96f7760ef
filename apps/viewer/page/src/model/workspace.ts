// The tab's workspace, and its parts that belong to no one series.
import { computed, signal } from "@preact/signals";
import { PANES, type Cell, type Histories, type View, type Workspace } from "./schema";

export type Tool =
  "window" | "crosshair" | "length" | "angle" | "ellipse" | "lasso" | "curve" | "grow" | "paint" | "erase";

const NEW_VIEW: View = { navigation: {}, settings: {} };

export const workspace = signal<Workspace>({
  series: "",
  views: {},
  layout: null,
  links: { position: true, zoom: true, window: true },
  removed: [],
  maximized: null,
  hide_patient: false,
  show_crosshair: true,
  show_crop: true,
  show_series: innerWidth >= 1100,
  panel: innerWidth >= 800 ? "look" : null,
});
export const histories = signal<Histories>({});
export const tool = signal<Tool>("window");

export function updateWorkspace(change: Partial<Workspace>): void {
  workspace.value = { ...workspace.value, ...change };
}

// Each of these signals notifies its readers only when its own part of the workspace changes.
/** The current series, on which the panels and the tools act. */
export const seriesId = computed(() => workspace.value.series);
export const layout = computed(() => workspace.value.layout);
export const links = computed(() => workspace.value.links);
export const removedSeries = computed(() => workspace.value.removed);
export const maximized = computed(() => workspace.value.maximized);
export const hidesPatient = computed(() => workspace.value.hide_patient);
export const showsCrosshair = computed(() => workspace.value.show_crosshair);
export const showsCrop = computed(() => workspace.value.show_crop);
export const showsSeries = computed(() => workspace.value.show_series);
export const panel = computed(() => workspace.value.panel);

/** What each pane shows, row by row. */
export const cells = computed((): Cell[] => layout.value ?? PANES.map((pane) => ({ series: seriesId.value, pane })));

export const viewOf = (id: string): View =>
  Object.hasOwn(workspace.value.views, id) ? workspace.value.views[id] : NEW_VIEW;

/** A straightened view's id is that of its scan, a "~" and a name of its own. This gives the scan's. */
export const scanIdOf = (id: string): string => id.split("~")[0];

export const randomName = (): string =>
  Array.from(crypto.getRandomValues(new Uint32Array(3)), (part) => part.toString(16)).join("");
