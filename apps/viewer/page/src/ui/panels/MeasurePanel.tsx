// The Measure panel: the measuring tools with the list of measurements, the region and the curve.
import { batch } from "@preact/signals";
import type { JSX } from "preact";
import { isMeasuring, toggleTool } from "../../input/tools";
import { channelsOf } from "../../model/channels";
import { exportCsv } from "../../model/measurement_csv";
import {
  changeMeasurement,
  measurementLabels,
  measurements,
  removeMeasurement,
  selected,
} from "../../model/measurements";
import { jumpTo, orientPlane } from "../../model/navigation";
import type { Measurement } from "../../model/schema";
import { navigate } from "../../model/state";
import { maximized, tool, updateWorkspace, type Tool } from "../../model/workspace";
import { ToggleGroup, IconButton, Section } from "../controls";
import { CurveControls } from "./CurveControls";
import { RegionControls } from "./RegionControls";

function show(one: Measurement): void {
  const { frame, plane, forward, up, points_mm } = one;
  batch(() => {
    selected.value = one;
    navigate({ frame });
    orientPlane(plane, forward, up);
    jumpTo(points_mm[0]);
    if (maximized.value) updateWorkspace({ maximized: plane });
  });
}

function Measurements(): JSX.Element {
  const all = measurements.value;
  return (
    <Section title="Measurements">
      <ToggleGroup<Tool>
        label="Measuring tool"
        value={tool.value}
        options={["length", "angle", "ellipse"]}
        onChange={toggleTool}
      />
      {all.length === 0 && <p class="hint">Pick a tool, then drag on a slice or click each point.</p>}
      {all.length > 0 && isMeasuring(tool.value) && (
        <p class="hint">To move a measurement, hold Ctrl, or leave the tool with Esc.</p>
      )}
      {all.map((one, index) => (
        <div class={one === selected.value ? "measured selected" : "measured"} key={index}>
          <input
            type="text"
            aria-label="Name"
            maxLength={200}
            value={one.name}
            onInput={(event) => changeMeasurement(index, { name: event.currentTarget.value }, "name")}
          />
          <IconButton icon="crosshair" label={`Go to ${one.name}`} onClick={() => show(one)} />
          <IconButton icon="close" label={`Remove ${one.name}`} onClick={() => removeMeasurement(one)} />
          <p>{[...measurementLabels(one), channelsOf().frameCaption(one.frame)].filter(Boolean).join("\n")}</p>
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

export function MeasurePanel(): JSX.Element {
  return (
    <>
      <Measurements />
      <RegionControls />
      <CurveControls />
    </>
  );
}
