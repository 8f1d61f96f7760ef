// The dialogs that save a figure and a movie.
import { signal, useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { paneTitle } from "../../model/axes";
import { exportMovie } from "../../model/exports";
import { exportFigure } from "../../model/figure";
import { overlayBars, volumeBar } from "../../model/marks";
import { gridOf, sizeOfPane, visibleSlots, type Slot } from "../../model/slots";
import { details, settings } from "../../model/state";
import type { Point } from "../../model/vec";
import { layout } from "../../model/workspace";
import type { Annotations } from "../../server/protocol";
import { Switch, ToggleGroup } from "../controls";
import { Dialog, closeDialog } from "./Dialog";

// The server's limit.
const MAX_PIXELS = 2 ** 27;

/** What the user has switched. The rest is as on the screen. */
const chosenAnnotations = signal<Partial<Annotations>>({});

function annotationsFor(slots: Slot[]): Annotations {
  const color_bar = slots.some(({ pane }) => volumeBar(pane.value) ?? overlayBars(pane.value).length > 0);
  const orientation = slots.some(({ state }) => state.value.details.value.has_orientation);
  return { scale_bar: true, orientation, color_bar, ...chosenAnnotations.value };
}

const ANNOTATION_NAMES: [keyof Annotations, string][] = [
  ["scale_bar", "Scale bar"],
  ["orientation", "Orientation letters"],
  ["color_bar", "Colour bar"],
];

interface IntegerFieldProps {
  label: string;
  value: number;
  max: number;
  onInput: (value: number) => void;
}

function IntegerField({ label, value, max, onInput }: IntegerFieldProps): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="number"
        required
        min={1}
        max={max}
        value={Number.isNaN(value) ? "" : value}
        onInput={(event) => onInput(event.currentTarget.valueAsNumber)}
      />
    </label>
  );
}

interface ExportFormProps {
  title: string;
  /** Its width and height on the screen. */
  shape: Point;
  annotations: Annotations;
  isCinematic: boolean;
  initialWidth: number;
  maxSide: number;
  onSave: (size: [number, number]) => Promise<void>;
  children: ComponentChildren;
}

function ExportForm(props: ExportFormProps): JSX.Element {
  const { title, shape, annotations, isCinematic, initialWidth, maxSide, onSave, children } = props;
  const width = useSignal(initialWidth);
  // Until the user types a height, it follows the pane's aspect ratio.
  const ownHeight = useSignal<number | null>(null);
  const [across, down] = shape;
  const height = ownHeight.value ?? Math.max(1, Math.round((width.value * down) / across));
  const isTooLarge = width.value * height > MAX_PIXELS;
  function submit(event: Event): void {
    event.preventDefault();
    void onSave([width.value, height]);
    closeDialog();
  }
  return (
    <Dialog title={title}>
      <form onSubmit={submit}>
        {children}
        <div class="fields">
          <IntegerField label="Width" value={width.value} max={maxSide} onInput={(value) => (width.value = value)} />
          <IntegerField label="Height" value={height} max={maxSide} onInput={(value) => (ownHeight.value = value)} />
        </div>
        {ANNOTATION_NAMES.map(([key, label]) => (
          <Switch
            key={key}
            label={label}
            value={annotations[key]}
            onChange={(on) => (chosenAnnotations.value = { ...chosenAnnotations.value, [key]: on })}
          />
        ))}
        {isTooLarge ? (
          <p class="hint warning" role="alert">
            That is {Math.ceil((width.value * height) / 1e6)} million pixels, and the limit is{" "}
            {Math.floor(MAX_PIXELS / 1e6)} million.
          </p>
        ) : (
          <p class="hint">
            Sizes are in pixels. It carries no {!details.value.is_microscopy && "patient details and no "}crosshair.
            {isCinematic && " Without a GPU, cinematic takes long; fewer paths are quicker."}
          </p>
        )}
        <button type="submit" class="primary" disabled={isTooLarge}>
          Save
        </button>
      </form>
    </Dialog>
  );
}

function slotTitle(slot: Slot): string {
  const title = paneTitle(slot.name.value, slot.state.value);
  return layout.value ? `${slot.index + 1}. ${title}` : title;
}

export function Figure(): JSX.Element {
  const all = visibleSlots.value;
  const first = all.length === 1 ? all[0] : layout.value ? undefined : all.at(-1);
  const chosen = useSignal(first ? String(all.indexOf(first)) : "all");
  const [transparent, measurements] = [useSignal(false), useSignal(true)];
  const slots = chosen.value === "all" ? all : [all[Number(chosen.value)]];
  const annotations = annotationsFor(slots);
  const isMeasured = slots.some(
    ({ state }) => state.value.settings.value.measurements.length > 0 || state.value.settings.value.curve,
  );
  return (
    <ExportForm
      title="Save a figure"
      shape={gridOf(slots.length).map((count, axis) => count * slots[0].size.value[axis]) as Point}
      annotations={annotations}
      isCinematic={slots.some(
        ({ name, state }) => name.value === "3d" && state.value.settings.value.mode === "cinematic",
      )}
      initialWidth={2126}
      maxSide={16384}
      onSave={(size) =>
        exportFigure(slots, size, { ...annotations, transparent: transparent.value, measurements: measurements.value })
      }
    >
      {all.length > 1 && (
        <ToggleGroup
          label="Pane"
          value={chosen.value}
          options={[...all.keys(), "all"].map(String)}
          getTitle={(key) => (key === "all" ? "All" : slotTitle(all[Number(key)]))}
          onChange={(key) => (chosen.value = key)}
        />
      )}
      {isMeasured && (
        <Switch label="Measurements" value={measurements.value} onChange={(on) => (measurements.value = on)} />
      )}
      <Switch label="Transparent background" value={transparent.value} onChange={(on) => (transparent.value = on)} />
    </ExportForm>
  );
}

export function Movie(): JSX.Element {
  const format = useSignal<"mp4" | "gif">("mp4");
  const frames = useSignal(100);
  const annotations = annotationsFor([]);
  return (
    <ExportForm
      title="Save a turntable movie"
      shape={sizeOfPane("3d")}
      annotations={annotations}
      isCinematic={settings.value.mode === "cinematic"}
      initialWidth={720}
      maxSide={4096}
      onSave={(size) => exportMovie(size, frames.value, format.value, annotations)}
    >
      <ToggleGroup
        label="Format"
        value={format.value}
        options={["mp4", "gif"]}
        getTitle={(name) => name.toUpperCase()}
        onChange={(name) => (format.value = name)}
      />
      <IntegerField
        label="Frames, at 25 a second"
        value={frames.value}
        max={1440}
        onInput={(value) => (frames.value = value)}
      />
    </ExportForm>
  );
}
