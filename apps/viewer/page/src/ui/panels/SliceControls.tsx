// The slice controls of the Look panel: window and level, colour map, slab and plane alignment.
import type { JSX } from "preact";
import { channelsOf } from "../../model/channels";
import { WINDOW_PRESETS, mayBeCt } from "../../model/defaults";
import { formatLength, niceFloor } from "../../model/format";
import { alignPlanes } from "../../model/navigation";
import { COLOR_MAPS, SLAB_MODES, type Window } from "../../model/schema";
import { edit, details, series, settings } from "../../model/state";
import { length, sub } from "../../model/vec";
import { ToggleGroup, Section, Select, Slider, Switch, WindowFields } from "../controls";

/** Switching SUV changes the unit of the values, so every setting in that unit returns to its default. */
function setSuv(suv: boolean): void {
  edit({
    suv,
    window: undefined,
    projection_windows: undefined,
    transfer_function: undefined,
    preset: undefined,
    shift: undefined,
    isovalue: undefined,
  });
}

function WindowControls(): JSX.Element {
  const { window, color_map, inverted, suv } = settings.value;
  const presets: [string, Window][] = [
    ["Default", details.value.windows.slice],
    ...(mayBeCt(details.value) ? WINDOW_PRESETS : []),
  ];
  return (
    <>
      {series.value?.has_suv && <Switch label="Body-weight SUV" value={suv} onChange={setSuv} />}
      <div class="buttons three" role="group" aria-label="Window presets">
        {presets.map(([name, preset], i) => (
          <button
            type="button"
            key={name}
            title={`${name} (${i} over a slice)`}
            aria-pressed={preset.width === window.width && preset.level === window.level}
            onClick={() => edit({ window: i === 0 ? undefined : preset })}
          >
            {name}
          </button>
        ))}
      </div>
      <WindowFields value={window} onChange={(value) => edit({ window: value })} />
      <Select label="Colours" value={color_map} options={COLOR_MAPS} onChange={(value) => edit({ color_map: value })} />
      <Switch label="Invert" value={inverted} onChange={(value) => edit({ inverted: value })} />
    </>
  );
}

export function SliceControls(): JSX.Element {
  const { slab } = settings.value;
  const { corners_mm } = details.value.geometry;
  const thickest_mm = niceFloor(length(sub(corners_mm[0], corners_mm[7])) / 4);
  const isPlain = slab.thickness_mm === 0;
  return (
    <Section title="Slices">
      {!channelsOf().settings.value && <WindowControls />}
      <Slider
        label="Slab"
        value={slab.thickness_mm}
        range={[0, thickest_mm]}
        step={thickest_mm / 100}
        text={isPlain ? "Off" : formatLength(slab.thickness_mm, details.value)}
        onChange={(thickness_mm) => edit({ slab: { ...slab, thickness_mm } }, "slab")}
      />
      {!isPlain && (
        <ToggleGroup
          label="Slab mode"
          value={slab.mode}
          options={SLAB_MODES}
          onChange={(mode) => edit({ slab: { ...slab, mode } })}
        />
      )}
      <div class="row">
        <span>Align to</span>
        <div class="buttons">
          <button type="button" onClick={() => alignPlanes("scan")}>
            Scan
          </button>
          {!details.value.is_microscopy && (
            <button type="button" onClick={() => alignPlanes("patient")}>
              Patient
            </button>
          )}
        </div>
      </div>
    </Section>
  );
}
