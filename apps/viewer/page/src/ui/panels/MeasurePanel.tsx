// The Measure panel: the measuring tools, and the list of measurements.
import { batch } from "@preact/signals";
import type { JSX } from "preact";
import { frameCaption } from "../../model/channels";
import {
  changeMeasurement,
  exportCsv,
  measurementLabels,
  measurements,
  removeMeasurement,
  selected,
} from "../../model/measurements";
import { jumpTo, orientPlane } from "../../model/navigation";
import type { Measurement } from "../../model/schema";
import { updateWorkspace, maximized, navigate, tool, type Tool } from "../../model/state";
import { ToggleGroup, IconButton, Section } from "../controls";

function show({ frame, plane, forward, up, points_mm }: Measurement, index: number): void {
  batch(() => {
    selected.value = index;
    navigate({ frame });
    orientPlane(plane, forward, up);
    jumpTo(points_mm[0]);
    if (maximized.value) updateWorkspace({ maximized: plane });
  });
}

export function MeasurePanel(): JSX.Element {
  const all = measurements.value;
  return (
    <Section title="Measurements">
      <ToggleGroup<Tool>
        label="Measuring tool"
        value={tool.value}
        options={["length", "angle", "ellipse"]}
        onChange={(name) => (tool.value = name === tool.value ? "window" : name)}
      />
      {all.length === 0 && <p class="hint">Pick a tool, then drag on a slice or click each point.</p>}
      {all.map((one, index) => (
        <div class={index === selected.value ? "measured selected" : "measured"} key={index}>
          <input
            type="text"
            aria-label="Name"
            maxLength={200}
            value={one.name}
            onInput={(event) => changeMeasurement(index, { name: event.currentTarget.value }, "name")}
          />
          <IconButton icon="crosshair" label={`Go to ${one.name}`} onClick={() => show(one, index)} />
          <IconButton icon="close" label={`Remove ${one.name}`} onClick={() => removeMeasurement(index)} />
          <p>{[...measurementLabels(one), frameCaption(one.frame)].filter(Boolean).join("\n")}</p>
        </div>
      ))}
      {all.length > 0 && (
        <button type="button" onClick={() => void exportCsv()}>
          Save as CSV
        </button>
      )}
    </Section>
  );
}
