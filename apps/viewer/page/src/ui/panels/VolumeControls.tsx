// The 3D controls of the Look panel: render mode, presets, transfer function, shading and view direction.
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { sideLetters } from "../../model/axes";
import { channelsOf } from "../../model/channels";
import { presetsFor } from "../../model/defaults";
import { exportTransferFunction } from "../../model/exports";
import { niceFloor, titleOf, withUnit } from "../../model/format";
import { lookFrom } from "../../model/navigation";
import { chooseFiles } from "../../model/open_files";
import { applyPreset } from "../../model/presets";
import { presetPreview } from "../../model/previews";
import { MODES } from "../../model/schema";
import { edit, details, settings } from "../../model/state";
import { ToggleGroup, ColorField, Section, PercentSlider, Slider, Switch, WindowFields } from "../controls";
import { SIDES } from "../panes/OrientationCube";
import { LightControls } from "./LightControls";
import { TransferEditor } from "./TransferEditor";

const SHORT_NAMES: Partial<Record<string, string>> = {
  "soft-tissue": "Tissue",
  auto: "Auto",
  "clean-bone": "Skeleton",
  angiography: "Angio",
  "mr-brain": "Brain",
  "mr-angiography": "Angio",
};

const chosenPreset = computed(() => settings.value.preset);

function Presets(): JSX.Element {
  return (
    <div class="presets" role="group" aria-label="3D presets">
      {presetsFor(details.value).map((name, i) => (
        <button
          type="button"
          key={name}
          title={`${titleOf(name)}${i < 9 ? ` (${i + 1} over 3D)` : ""}\nOn the command line: --preset ${name}`}
          aria-pressed={name === chosenPreset.value}
          onClick={() => applyPreset(name)}
        >
          <span class="thumbnail">
            {presetPreview(name) && <img src={presetPreview(name)} alt="" draggable={false} />}
          </span>
          {SHORT_NAMES[name] ?? titleOf(name)}
        </button>
      ))}
    </div>
  );
}

function TransferControls(): JSX.Element {
  const { shift } = settings.value;
  const { histogram, unit } = details.value;
  const maxShift = niceFloor((histogram.high - histogram.low) / 2);
  return (
    <>
      <Presets />
      <Slider
        label="Shift"
        value={shift}
        range={[-maxShift, maxShift]}
        step={maxShift / 200}
        text={withUnit(shift, unit, 3)}
        onChange={(value) => edit({ shift: value }, "shift")}
      />
      <TransferEditor />
      <div class="buttons">
        <button type="button" title="Of Lamina, or 3D Slicer's .vp or .vp.json" onClick={() => chooseFiles("text")}>
          Load function…
        </button>
        <button type="button" onClick={exportTransferFunction}>
          Save function
        </button>
      </div>
    </>
  );
}

function CinematicControls(): JSX.Element {
  const { cinematic } = settings.value;
  const change = (part: Partial<typeof cinematic>): void => edit({ cinematic: { ...cinematic, ...part } }, "cinematic");
  return (
    <>
      <Slider
        label="Paths"
        value={Math.log2(cinematic.samples)}
        range={[2, 12]}
        step={1}
        text={String(cinematic.samples)}
        onChange={(power) => change({ samples: 2 ** power })}
      />
      <Slider
        label="Exposure"
        value={cinematic.exposure}
        range={[0.2, 4]}
        step={0.05}
        onChange={(exposure) => change({ exposure })}
      />
      <PercentSlider label="Gloss" value={cinematic.gloss} onChange={(gloss) => change({ gloss })} />
    </>
  );
}

function ChannelOpacity(): JSX.Element {
  const { channel_opacity } = settings.value;
  // A root spreads out the low opacities, which affect the image most.
  return (
    <Slider
      label="Opacity"
      value={Math.cbrt(channel_opacity)}
      range={[0.1, 1]}
      step={0.01}
      text={withUnit(100 * channel_opacity, "%", 2)}
      onChange={(root) => edit({ channel_opacity: root ** 3 }, "channel opacity")}
    />
  );
}

function ModeControls(): JSX.Element | null {
  const { mode, isovalue, projection_windows } = settings.value;
  const { histogram, unit } = details.value;
  if (channelsOf().settings.value)
    return mode === "mip" || mode === "minip" || mode === "mean" ? null : <ChannelOpacity />;
  if (mode === "composite" || mode === "cinematic") return <TransferControls />;
  if (mode === "iso") {
    return (
      <Slider
        label="Value"
        value={isovalue}
        range={[histogram.low, histogram.high]}
        text={withUnit(isovalue, unit, 3)}
        onChange={(value) => edit({ isovalue: value }, "isovalue")}
      />
    );
  }
  return (
    <WindowFields
      value={projection_windows[mode]}
      onChange={(window) => edit({ projection_windows: { ...projection_windows, [mode]: window } })}
    />
  );
}

export function VolumeControls(): JSX.Element {
  const { mode, lighting, shadows, orthographic, background } = settings.value;
  const hasSides = details.value.has_orientation;
  const isLight = channelsOf().settings.value !== null;
  const isShaded = !isLight && (mode === "composite" || mode === "iso");
  return (
    <Section title="3D">
      <div class="three">
        <ToggleGroup
          label="Mode"
          value={mode}
          options={MODES.filter((one) => !isLight || one !== "iso")}
          onChange={(value) => edit({ mode: value })}
        />
      </div>
      <ModeControls />
      {mode === "cinematic" && <CinematicControls />}
      {isShaded && (
        <Switch
          label="Shading"
          value={lighting.enabled}
          onChange={(enabled) => edit({ lighting: { ...lighting, enabled } })}
        />
      )}
      {isShaded && lighting.enabled && (
        <Switch label="Shadows" value={shadows} onChange={(value) => edit({ shadows: value })} />
      )}
      {((isShaded && lighting.enabled && shadows) || (!isLight && mode === "cinematic")) && <LightControls />}
      <Switch label="Parallel rays" value={orthographic} onChange={(value) => edit({ orthographic: value })} />
      <div class="row switch">
        <span>Background</span>
        <ColorField
          label="Background"
          value={background}
          onChange={(value) => edit({ background: value }, "background")}
        />
      </div>
      <div class="row">
        <span>View from</span>
        <div class="buttons">
          {SIDES.map(([name, side]) => (
            <button
              type="button"
              key={name}
              title={`From ${hasSides ? name : sideLetters(side)}`}
              aria-label={`From ${hasSides ? name : sideLetters(side)}`}
              onClick={() => lookFrom(side)}
            >
              {sideLetters(side)}
            </button>
          ))}
        </div>
      </div>
    </Section>
  );
}
