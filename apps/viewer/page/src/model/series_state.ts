// The state of one series in this tab: its details, its settings with their undo history, and its navigation.
import { batch, computed, effect, signal, untracked, type ReadonlySignal } from "@preact/signals";
import { seriesById, throttledVersions } from "../server/library";
import type { SeriesChoice, SeriesDetails } from "../server/protocol";
import { liveQuery } from "../server/query";
import { PLACEHOLDER_DETAILS, defaultSettings } from "./defaults";
import { defaultNavigation } from "./planes";
import type { Histories, Navigation, Settings, View } from "./schema";
import { cells, histories, scanIdOf, seriesId, updateWorkspace, viewOf, workspace } from "./workspace";

const MAX_UNDO_STEPS = 100;
/** A straightened view takes these from its scan, until they are changed in the view itself. */
const INHERITED = ["suv", "window", "color_map", "inverted", "channels", "labels", "fused", "more_fused"];

/** The state of a request for a series' details. `details` is null until they arrive. */
export interface DetailsQuery {
  details: ReadonlySignal<SeriesDetails | null>;
  error: ReadonlySignal<string | undefined>;
  /** A live stack that has no slices yet. */
  isEmpty: ReadonlySignal<boolean>;
  progress: ReadonlySignal<number | null>;
}

/** Fetches the details of a series' first time frame, so that default windows stay steady during playback. */
export function queryDetails(
  choose: () => Omit<SeriesChoice, "frame"> | null | undefined,
  isPaused: ReadonlySignal<boolean>,
): DetailsQuery {
  const params = computed(() => {
    const choice = choose();
    return choice && seriesById(choice.id) ? { series: { ...choice, frame: 0 } } : null;
  });
  const version = computed(() => throttledVersions.value[params.value?.series.id ?? ""] ?? 0);
  const { currentReply, progress } = liveQuery("describe", () => params.value, version, isPaused);
  return {
    details: computed(() => currentReply.value?.result ?? null),
    error: computed(() => currentReply.value?.error),
    isEmpty: computed(() => currentReply.value?.result === null),
    progress,
  };
}

let openGesture: string | undefined;

export function endGesture(): void {
  openGesture = undefined;
}

export class SeriesState {
  private readonly waiting = signal(0);
  /** A series that no pane shows asks the server for nothing, and keeps what it knows. */
  readonly isPaused = computed(() => this.waiting.value === 0 && !cells.value.some(({ series }) => series === this.id));

  readonly view = computed(() => viewOf(this.id));
  /** The curve of a straightened view. */
  readonly curve = computed(() => this.view.value.straightened_along);
  /** For a straightened view, the scan. Undefined while its files are not open. */
  readonly series = computed(() => seriesById(scanIdOf(this.id)));
  private readonly ownSettings = computed(() => this.view.value.settings);
  private readonly ownNavigation = computed(() => this.view.value.navigation);
  /** The settings that are not defaults, and so are known before the series has loaded. */
  readonly chosen: ReadonlySignal<Partial<Settings>> = computed(() => {
    if (!this.curve.value) return this.ownSettings.value;
    const ofScan = Object.entries(stateOf(scanIdOf(this.id)).chosen.value).filter(([key]) => INHERITED.includes(key));
    return { ...Object.fromEntries(ofScan), ...this.ownSettings.value };
  });

  readonly query = queryDetails(() => this.choice(0), this.isPaused);
  readonly isReady = computed(() => this.query.details.value !== null);
  readonly details = computed(() => this.query.details.value ?? PLACEHOLDER_DETAILS);

  private readonly automaticSettings = computed(() => defaultSettings(this.details.value, this.series.value));
  private readonly automaticNavigation = computed(() => defaultNavigation(this.details.value));
  readonly settings = computed<Settings>(() => ({ ...this.automaticSettings.value, ...this.chosen.value }));
  readonly navigation = computed<Navigation>(() => ({
    ...this.automaticNavigation.value,
    ...this.ownNavigation.value,
  }));
  readonly frame = computed(() => Math.min(this.navigation.value.frame, (this.series.value?.frames ?? 1) - 1));
  readonly history = computed(() => histories.value[this.id] ?? { past: [], future: [] });

  constructor(readonly id: string) {}

  /** Names one frame of this series in a request. */
  choice(frame: number, suv = this.chosen.value.suv ?? false): SeriesChoice {
    return { id: scanIdOf(this.id), frame, suv, ...(this.curve.value && { curve: this.curve.value }) };
  }

  /** Loads the series, also if no pane shows it, until `isDone`. Rejects if it cannot be loaded. */
  async load(abort: AbortSignal, isDone = (): boolean => true): Promise<void> {
    let stop: (() => void) | undefined;
    this.waiting.value++;
    try {
      await new Promise<void>((resolve, reject) => {
        const giveUp = (): void => reject(new Error("the work was cancelled"));
        stop = effect(() => {
          if (this.isReady.value && isDone()) resolve();
          else if (this.query.error.value !== undefined) reject(new Error(this.query.error.value));
        });
        abort.addEventListener("abort", giveUp);
        if (abort.aborted) giveUp();
      });
    } finally {
      stop?.();
      this.waiting.value--;
    }
  }

  changeView(change: Partial<View>): void {
    updateWorkspace({ views: { ...workspace.value.views, [this.id]: { ...this.view.value, ...change } } });
  }

  /** Moves the camera, the planes or the time frame. Navigation is not undoable. */
  navigate(change: Partial<Navigation>): void {
    if (this.isReady.value) this.changeView({ navigation: { ...this.ownNavigation.value, ...change } });
  }

  /** Changes settings as one undo step. Edits in a row with one `gesture` merge. `undefined` restores a default. */
  edit(change: Partial<Settings>, gesture?: string): void {
    const { past } = this.history.value;
    const own = gesture && `${this.id} ${gesture}`;
    const goesOn = own !== undefined && own === openGesture;
    openGesture = own;
    const entries = Object.entries({ ...this.ownSettings.value, ...change }).filter(([, value]) => value !== undefined);
    this.setSettings(Object.fromEntries(entries), {
      past: goesOn ? past : [...past, this.ownSettings.value].slice(-MAX_UNDO_STEPS),
      future: [],
    });
  }

  /** Changes settings for a reason outside this series, so that no undo or redo takes that back. */
  override(change: Partial<Settings>): void {
    const changed = (all: Partial<Settings>[]): Partial<Settings>[] => all.map((one) => ({ ...one, ...change }));
    const { past, future } = this.history.value;
    this.setSettings({ ...this.ownSettings.value, ...change }, { past: changed(past), future: changed(future) });
  }

  undo(): void {
    const { past, future } = this.history.value;
    endGesture();
    if (past.length > 0)
      this.setSettings(past[past.length - 1], { past: past.slice(0, -1), future: [this.ownSettings.value, ...future] });
  }

  redo(): void {
    const { past, future } = this.history.value;
    endGesture();
    if (future.length > 0)
      this.setSettings(future[0], { past: [...past, this.ownSettings.value], future: future.slice(1) });
  }

  private setSettings(next: Partial<Settings>, steps: Histories[string]): void {
    batch(() => {
      histories.value = { ...histories.value, [this.id]: steps };
      this.changeView({ settings: next });
    });
  }
}

function memoized<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new Map<Key, Value>();
  return (key) => {
    if (!made.has(key))
      made.set(
        key,
        untracked(() => make(key)),
      );
    return made.get(key)!;
  };
}

export const stateOf: (id: string) => SeriesState = memoized((id: string) => new SeriesState(id));
export const current = computed(() => stateOf(seriesId.value));
/** Each series that a pane shows, once. */
export const shownStates = computed(() => [...new Set(cells.value.map(({ series }) => series))].map(stateOf));

/** Memoizes `make` for each series. The returned function takes a series, by default the current one. */
export function perSeries<Value>(make: (state: SeriesState) => Value): (state?: SeriesState) => Value {
  const get = memoized(make);
  return (state = current.value) => get(state);
}
