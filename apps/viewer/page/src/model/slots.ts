// The places of the layout. Each slot holds one pane: a plane or the 3D view of a series.
import { computed, signal } from "@preact/signals";
import { PaneCamera } from "./camera";
import { MAX_PANES, type PaneName } from "./schema";
import { current, stateOf, type SeriesState } from "./series_state";
import type { Point } from "./vec";
import { cells, maximized, updateWorkspace } from "./workspace";

/** One view of one series. */
export interface Pane {
  state: SeriesState;
  name: PaneName;
}

const DEFAULT_SIZE: Point = [512, 512];

export class Slot {
  /** In CSS pixels. A hidden pane keeps its last size. */
  readonly size = signal(DEFAULT_SIZE);
  private readonly cell = computed(() => cells.value[Math.min(this.index, cells.value.length - 1)]);
  readonly state = computed(() => stateOf(this.cell.value.series));
  readonly name = computed(() => this.cell.value.pane);
  readonly pane = computed((): Pane => ({ state: this.state.value, name: this.name.value }));
  /** Whether it shows the current series. */
  readonly isCurrent = computed(() => this.state.value === current.value);
  readonly isVisible = computed((): boolean => visibleSlots.value.includes(this));

  constructor(readonly index: number) {}

  /** Makes its series the current one. */
  activate(): void {
    pointedSlot.value = this;
    if (this.isCurrent.value) return;
    // A value that is being typed belongs to the series that is current now.
    if (document.activeElement?.matches("aside input")) (document.activeElement as HTMLElement).blur();
    updateWorkspace({ series: this.state.value.id });
  }
}

export const SLOTS = Array.from({ length: MAX_PANES }, (_, index) => new Slot(index));
export const usedSlots = computed(() => SLOTS.slice(0, cells.value.length));

/** The slot that was last under the pointer or in focus. */
export const pointedSlot = signal(SLOTS[0]);

const holds = (slot: Slot, name: PaneName | null): boolean => slot.isCurrent.value && slot.name.value === name;

export const maximizedSlot = computed(() => usedSlots.value.find((slot) => holds(slot, maximized.value)));
export const visibleSlots = computed(() => (maximizedSlot.value ? [maximizedSlot.value] : usedSlots.value));
/** Where keys act. */
export const activeSlot = computed(() =>
  visibleSlots.value.includes(pointedSlot.value) ? pointedSlot.value : visibleSlots.value[0],
);

/** The columns and rows of a layout with `count` panes. */
export const gridOf = (count: number): Point => (count <= 2 ? [count, 1] : [Math.ceil(count / 2), 2]);

/** The size of a pane of the current series. */
export const sizeOfPane = (name: PaneName): Point =>
  [activeSlot.value, ...usedSlots.value].find((slot) => holds(slot, name))?.size.value ?? DEFAULT_SIZE;

export const cameraAt = ({ state, name }: Pane, size: Point): PaneCamera =>
  PaneCamera.of(name, state.navigation.value, state.settings.value.orthographic, size);

/** The camera of a pane of the current series. */
export const cameraOf = (name: PaneName): PaneCamera => cameraAt({ state: current.value, name }, sizeOfPane(name));
