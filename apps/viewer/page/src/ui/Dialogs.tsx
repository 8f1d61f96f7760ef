import { signal, useSignal } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { BINDINGS, dialog } from "../input/keys";
import { exportFigure, exportMovie } from "../model/exports";
import { paneSizes } from "../model/scenes";
import { PANES, type PaneName } from "../model/schema";
import { maximized, settings } from "../model/state";
import { greeting } from "../server/library";
import type { Marks } from "../server/protocol";
import { Choice, IconButton, Switch } from "./controls";

const close = (): null => (dialog.value = null);

function Dialog({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = element.current;
    shown?.showModal();
    // Closing gives the focus back.
    return () => shown?.close();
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
      {rows.map(([what, does]) => (
        <tr key={what}>
          <th scope="row">{what}</th>
          <td>{does}</td>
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
          BINDINGS.map(({ shown, does }) => [shown, does]),
        )}
      </div>
      <p class="hint">Lamina {greeting.value?.version} is not a certified medical device, and is not for diagnosis.</p>
    </Dialog>
  );
}

const marks = signal<Marks>({ scale_bar: true, orientation: false, color_bar: false });
const MARK_NAMES: [keyof Marks, string][] = [
  ["scale_bar", "Scale bar"],
  ["orientation", "Orientation letters"],
  ["color_bar", "Colour bar"],
];

function WholeField({
  label,
  value,
  most,
  onInput,
}: {
  label: string;
  value: number;
  most: number;
  onInput: (value: number) => void;
}): JSX.Element {
  return (
    <label class="field">
      <span>{label}</span>
      <input
        type="number"
        required
        min={1}
        max={most}
        value={Number.isNaN(value) ? "" : value}
        onInput={(event) => onInput(event.currentTarget.valueAsNumber)}
      />
    </label>
  );
}

interface ExportFormProps {
  title: string;
  pane: PaneName;
  firstWidth: number;
  mostSide: number;
  onSave: (size: [number, number]) => Promise<void>;
  children: ComponentChildren;
}

function ExportForm({ title, pane, firstWidth, mostSide, onSave, children }: ExportFormProps): JSX.Element {
  const width = useSignal(firstWidth);
  // Until it is typed in, it keeps the pane's shape.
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
          <WholeField label="Width" value={width.value} most={mostSide} onInput={(value) => (width.value = value)} />
          <WholeField label="Height" value={height} most={mostSide} onInput={(value) => (ownHeight.value = value)} />
        </div>
        {MARK_NAMES.map(([key, label]) => (
          <Switch
            key={key}
            label={label}
            value={marks.value[key]}
            onChange={(on) => (marks.value = { ...marks.value, [key]: on })}
          />
        ))}
        <p class="hint">
          Sizes are in pixels. It carries no patient details, crosshair or measurements.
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
      firstWidth={2126}
      mostSide={16384}
      onSave={(size) => exportFigure(pane.value, size, transparent.value, marks.value)}
    >
      <Choice label="Pane" value={pane.value} options={PANES} onChange={(name) => (pane.value = name)} />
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
      firstWidth={720}
      mostSide={4096}
      onSave={(size) => exportMovie(size, frames.value, format.value, marks.value)}
    >
      <Choice
        label="Format"
        value={format.value}
        options={["mp4", "gif"]}
        titled={(name) => name.toUpperCase()}
        onChange={(name) => (format.value = name)}
      />
      <WholeField
        label="Frames, at 25 a second"
        value={frames.value}
        most={1440}
        onInput={(value) => (frames.value = value)}
      />
    </ExportForm>
  );
}

export function Dialogs(): JSX.Element | null {
  return dialog.value && { help: <Help />, figure: <Figure />, movie: <Movie /> }[dialog.value];
}
