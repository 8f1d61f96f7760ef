// The modal dialogs: help, figure export and movie export.
import { signal, useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { BINDINGS, dialog } from "../input/keys";
import { exportFigure, exportMovie } from "../model/exports";
import { paneSizes } from "../model/scenes";
import { paneTitle } from "../model/axes";
import { PANES, type PaneName } from "../model/schema";
import { details, maximized, settings } from "../model/state";
import { initialState } from "../server/library";
import type { Annotations } from "../server/protocol";
import { ToggleGroup, IconButton, Switch } from "./controls";

const close = (): null => (dialog.value = null);

function Dialog({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opened = element.current;
    opened?.showModal();
    // Closing gives the focus back.
    return () => opened?.close();
  }, []);
  return (
    <dialog ref={element} aria-label={title} onCancel={close}>
      <div class="title">
        <h2>{title}</h2>
        <IconButton icon="close" label="Close" onClick={close} />
      </div>
      {children}
    </dialog>
  );
}

const POINTER = [
  ["Drag", "Window and level on a slice, rotate in 3D; or the chosen tool"],
  ["Click", "Move the crosshair there, also from 3D"],
  ["Double-click", "Maximise the pane"],
  ["Middle or Shift+drag", "Pan"],
  ["Right drag", "Zoom"],
  ["Ctrl+drag", "Drag the crosshair"],
  ["Wheel", "Step slices; zoom in 3D or with Ctrl"],
  ["Crosshair's dots", "Turn it, for oblique planes"],
  ["Crosshair's squares", "Move one plane"],
  ["Two fingers", "Pan and zoom"],
];

function Help(): JSX.Element {
  const table = (title: string, rows: string[][]): JSX.Element => (
    <table>
      <caption>{title}</caption>
      {rows.map(([what, description]) => (
        <tr key={what}>
          <th scope="row">{what}</th>
          <td>{description}</td>
        </tr>
      ))}
    </table>
  );
  return (
    <Dialog title="Keys and mouse">
      <div class="help">
        {table("Pointer", POINTER)}
        {table(
          "Keys",
          BINDINGS.map(({ keyLabel, description }) => [keyLabel, description]),
        )}
      </div>
      <p class="hint">
        Lamina {initialState.value?.version} is not a certified medical device, and is not for diagnosis.
      </p>
    </Dialog>
  );
}

const annotations = signal<Annotations>({ scale_bar: true, orientation: false, color_bar: false });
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
  pane: PaneName;
  initialWidth: number;
  maxSide: number;
  onSave: (size: [number, number]) => Promise<void>;
  children: ComponentChildren;
}

function ExportForm({ title, pane, initialWidth, maxSide, onSave, children }: ExportFormProps): JSX.Element {
  const width = useSignal(initialWidth);
  // Until the user types a height, it follows the pane's aspect ratio.
  const ownHeight = useSignal<number | null>(null);
  const [across, down] = paneSizes[pane].value;
  const height = ownHeight.value ?? Math.max(1, Math.round((width.value * down) / across));
  function submit(event: Event): void {
    event.preventDefault();
    void onSave([width.value, height]);
    close();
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
            value={annotations.value[key]}
            onChange={(on) => (annotations.value = { ...annotations.value, [key]: on })}
          />
        ))}
        <p class="hint">
          Sizes are in pixels. It carries no {!details.value.is_microscopy && "patient details, "}crosshair or
          measurements.
          {pane === "3d" &&
            settings.value.mode === "cinematic" &&
            " Without a GPU, cinematic takes long; fewer paths are quicker."}
        </p>
        <button type="submit" class="primary">
          Save
        </button>
      </form>
    </Dialog>
  );
}

function Figure(): JSX.Element {
  const pane = useSignal<PaneName>(maximized.value ?? "3d");
  const transparent = useSignal(false);
  return (
    <ExportForm
      title="Save a figure"
      pane={pane.value}
      initialWidth={2126}
      maxSide={16384}
      onSave={(size) => exportFigure(pane.value, size, transparent.value, annotations.value)}
    >
      <ToggleGroup
        label="Pane"
        value={pane.value}
        options={PANES}
        getTitle={paneTitle}
        onChange={(name) => (pane.value = name)}
      />
      <Switch label="Transparent background" value={transparent.value} onChange={(on) => (transparent.value = on)} />
    </ExportForm>
  );
}

function Movie(): JSX.Element {
  const format = useSignal<"mp4" | "gif">("mp4");
  const frames = useSignal(100);
  return (
    <ExportForm
      title="Save a turntable movie"
      pane="3d"
      initialWidth={720}
      maxSide={4096}
      onSave={(size) => exportMovie(size, frames.value, format.value, annotations.value)}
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

export function Dialogs(): JSX.Element | null {
  return dialog.value && { help: <Help />, figure: <Figure />, movie: <Movie /> }[dialog.value];
}
