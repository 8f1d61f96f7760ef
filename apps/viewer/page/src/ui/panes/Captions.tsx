// A pane's captions, colour bars, orientation letters, scale bar and slice slider. Captions describe the shown frame.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { paneTitle } from "../../model/axes";
import type { PaneCamera } from "../../model/camera";
import { channelsOf } from "../../model/channels";
import { mayBeCt } from "../../model/defaults";
import { pluralized, formatLength, formatNumber, niceFloor, titleOf, withUnit } from "../../model/format";
import { streamOf, type ShownFrame } from "../../model/frame_stream";
import { computedJson } from "../../model/json";
import { isOutside, overlayBars, volumeBar, type ColorBar } from "../../model/marks";
import { goToSlice } from "../../model/navigation";
import { slicesAlong } from "../../model/planes";
import type { PlaneName, Settings, Window } from "../../model/schema";
import type { Slot } from "../../model/slots";
import { AXES, areParallel, dot, scale, orientationLetters } from "../../model/vec";
import { layout } from "../../model/workspace";
import type { SeriesDetails } from "../../server/protocol";

/** The curve of a straightened view runs down its z axis, from the origin. */
function placeOnCurve({ forward, target }: PaneCamera, details: SeriesDetails): (string | false)[] {
  const distance = formatLength(Math.abs(dot(target, forward)), details);
  if (areParallel(forward, AXES[2])) return [`at ${distance}`];
  if (Math.abs(forward[2]) > 1e-5) return ["Oblique"];
  const degrees = (Math.round((Math.atan2(-forward[0], forward[1]) * 180) / Math.PI) + 360) % 360;
  return [`${degrees}°`, parseFloat(distance) > 0 && `${distance} off the curve`];
}

function sliceCaption({ camera, scene, pane }: ShownFrame): string {
  const details = pane.state.details.value;
  const slices = slicesAlong(details.geometry, camera.forward);
  const { thickness_mm, mode } = scene.slab as Settings["slab"];
  const isOblique = !slices.areOnVoxels && !AXES.some((axis) => areParallel(axis, camera.forward));
  if (isOutside(camera, pane.state)) return "Outside the scan";
  const offset = dot(camera.target, camera.forward);
  const number = [`${slices.nearest(offset) + 1} / ${slices.count}`, isOblique && "Oblique"];
  return [
    ...(pane.state.curve.value ? placeOnCurve(camera, details) : number),
    thickness_mm > 0 && `${formatLength(thickness_mm, details)} ${titleOf(mode)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** DICOM's Instance Number, in the plane of the scan's own slices. */
function instanceCaption({ camera, pane }: ShownFrame): string {
  const { geometry, instance_numbers } = pane.state.details.value;
  const isOwnPlane = pane.name !== "3d" && pane.state.frame.value === 0 && areParallel(camera.forward, geometry.normal);
  if (!isOwnPlane || instance_numbers.length === 0 || isOutside(camera, pane.state)) return "";
  const slice = slicesAlong(geometry, camera.forward).nearest(dot(camera.target, camera.forward));
  return `\nInstance ${instance_numbers[slice]}`;
}

function volumeCaption({ scene, quality, pane }: ShownFrame): string {
  const { mode, cinematic, crop, lassos, region } = pane.state.settings.value;
  if (
    scene.mode === "minip" &&
    mayBeCt(pane.state.details.value) &&
    !crop &&
    lassos.length === 0 &&
    region?.cut !== "keep"
  )
    return "MinIP\nThe air around the body makes it black.\nCrop it away, or use a slab on the slices.";
  if (!scene.cinematic) return titleOf(scene.mode);
  const paths =
    quality === "quick"
      ? scene.mode === "cinematic"
        ? "moving"
        : "preview"
      : `${scene.cinematic.samples} / ${cinematic.samples} paths`;
  return mode === "cinematic" ? `Cinematic\n${paths}` : "";
}

const windowCaption = ({ width, level }: Window, unit: string): string =>
  `W ${formatNumber(width, 3)}  L ${withUnit(level, unit, 3)}`;

function LevelCaption({ report: { pyramid } }: Pick<ShownFrame, "report">): JSX.Element | null {
  if (!pyramid) return null;
  const { level, best_level, sharp_level } = pyramid;
  const remark =
    level > best_level
      ? ", sharpening…"
      : level > sharp_level
        ? ", limited by the cache"
        : level === 0
          ? ", full resolution"
          : "";
  return <span class={level > sharp_level ? "level reduced" : "level"}>{`\nLevel ${level}${remark}`}</span>;
}

function OrientationLetters({ camera }: { camera: PaneCamera }): JSX.Element {
  return (
    <>
      <p class="caption side top">{orientationLetters(camera.up)}</p>
      <p class="caption side bottom">{orientationLetters(scale(camera.up, -1))}</p>
      <p class="caption side left">{orientationLetters(scale(camera.right, -1))}</p>
      <p class="caption side right">{orientationLetters(camera.right)}</p>
    </>
  );
}

function ScaleBar({ camera, details }: { camera: PaneCamera; details: SeriesDetails }): JSX.Element {
  const { has_spacing, geometry } = details;
  const unitsPerPixel = camera.mmPerPixel / (has_spacing ? 1 : geometry.spacing_mm[0]);
  const units = niceFloor((camera.width * unitsPerPixel) / 4);
  return (
    <p class="caption scale-bar" style={{ width: `${units / unitsPerPixel}px` }}>
      {has_spacing ? formatLength(units, details) : pluralized(units, "voxel")}
    </p>
  );
}

function Bar({ colors, low, high, isolines }: ColorBar): JSX.Element {
  return (
    <span class="color-bar">
      <i style={{ backgroundImage: `linear-gradient(to right, ${colors.join()})` }} />
      <span>{low}</span>
      <span>{high}</span>
      {isolines.length > 0 && (
        <span class="levels">
          {isolines.map(({ text, color }, i) => (
            <b key={i} style={{ color }}>
              {text}
            </b>
          ))}
        </span>
      )}
    </span>
  );
}

function ColorBars({ slot }: { slot: Slot }): JSX.Element {
  // Built again only when a bar changes, and not with each frame.
  const bars = useMemo(
    () => computedJson(() => [volumeBar(slot.pane.value) ?? [], overlayBars(slot.pane.value)].flat()),
    [slot],
  ).value;
  return useMemo(
    () => (
      <>
        {bars.map((bar, i) => (
          <Bar key={i} {...bar} />
        ))}
      </>
    ),
    [bars],
  );
}

export function Captions({ slot }: { slot: Slot }): JSX.Element {
  const shown = streamOf(slot).shown.value;
  const name = useComputed(() => paneTitle(slot.name.value, slot.state.value));
  // In a layout of the user's own, the bar over the pane names it.
  const title = !layout.value && <strong>{name}</strong>;
  if (!shown) return <p class="caption top-left">{title}</p>;
  const { camera, scene, content, pane } = shown;
  const details = pane.state.details.value;
  const window = scene.channel ? undefined : (scene.window as Window | undefined);
  const time = channelsOf(pane.state).frameCaption(content.volume.frame);
  return (
    <>
      <p class="caption top-left">
        {title}
        <span class="number">{pane.name === "3d" ? volumeCaption(shown) : sliceCaption(shown)}</span>
        <span class="instance">{instanceCaption(shown)}</span>
        {shown.report.reduction > 1 && <span class="reduced">{`\nReduced copy, 1:${shown.report.reduction}`}</span>}
        {time && `\n${time}`}
        <LevelCaption report={shown.report} />
        <ColorBars slot={slot} />
      </p>
      {details.has_orientation && <OrientationLetters camera={camera} />}
      {window && <p class="caption bottom-left window">{windowCaption(window, details.unit)}</p>}
      {camera.distance === null && <ScaleBar camera={camera} details={details} />}
    </>
  );
}

export function SliceSlider({ slot }: { slot: Slot }): JSX.Element {
  const forward = useComputed(() => slot.state.value.navigation.value[slot.name.value].forward);
  const slices = useComputed(() => slicesAlong(slot.state.value.details.value.geometry, forward.value));
  const index = useComputed(() =>
    slices.value.nearest(dot(slot.state.value.navigation.value.crosshair_mm, forward.value)),
  );
  const { count, offset } = slices.value;
  // The head is at the top, in whichever order the slices are numbered.
  const countsUpwards =
    (offset(count - 1) - offset(0)) * forward.value[2] > 0 && Math.abs(forward.value[2]) > Math.SQRT1_2;
  return (
    <input
      class={countsUpwards && !slot.state.value.details.value.is_microscopy ? "slices upwards" : "slices"}
      type="range"
      aria-label={`${paneTitle(slot.name.value, slot.state.value)} slice`}
      tabIndex={-1}
      max={count - 1}
      value={index.value}
      onInput={(event) => {
        slot.activate();
        goToSlice(slot.name.value as PlaneName, event.currentTarget.valueAsNumber);
      }}
    />
  );
}
