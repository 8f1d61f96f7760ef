// The side panel, with its tabs: Look, Cut, Layers and Measure.
import type { JSX } from "preact";
import { PANELS } from "../../model/schema";
import { isReady } from "../../model/state";
import { panel, seriesId, updateWorkspace } from "../../model/workspace";
import { ToggleGroup } from "../controls";
import { ChannelControls } from "./ChannelControls";
import { CutPanel } from "./CutPanel";
import { LayersPanel } from "./LayersPanel";
import { MeasurePanel } from "./MeasurePanel";
import { SliceControls } from "./SliceControls";
import { VolumeControls } from "./VolumeControls";

const CONTENTS = {
  look: (
    <>
      <ChannelControls />
      <SliceControls />
      <VolumeControls />
    </>
  ),
  cut: <CutPanel />,
  layers: <LayersPanel />,
  measure: <MeasurePanel />,
};

export function SidePanel(): JSX.Element {
  const name = panel.value ?? "look";
  return (
    <aside aria-label="Controls">
      <div class="tabs">
        <ToggleGroup
          label="Panel"
          value={name}
          options={PANELS}
          onChange={(chosen) => updateWorkspace({ panel: chosen })}
        />
      </div>
      <div class={isReady.value ? "contents" : "contents waiting"} key={seriesId.value}>
        {CONTENTS[name]}
      </div>
    </aside>
  );
}
