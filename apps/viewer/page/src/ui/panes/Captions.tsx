// A pane's captions, orientation letters, scale bar and slice slider. Captions describe the frame on screen.
import { useComputed } from "@preact/signals";
import type { JSX } from "preact";
import { paneTitle } from "../../model/axes";
import { frameCaption } from "../../model/channels";
import { pluralized, formatLength, formatNumber, niceFloor, titleOf } from "../../model/format";
import type { PaneCamera } from "../../model/camera";
import { goToSlice } from "../../model/navigation";
import { slicesAlong } from "../../model/planes";
import type { PaneName, PlaneName, Settings, Window } from "../../model/schema";
import { details, navigation, settings } from "../../model/state";
import { streams, type ShownFrame } from "../../model/frame_stream";
import { AXES, areParallel, dot, scale, orientationLetters } from "../../model/vec";

function sliceCaption({ camera, scene }: ShownFrame): string {
  const slices = slicesAlong(details.value.geometry, camera.forward);
  const { thickness_mm, mode } = scene.slab as Settings["slab"];
  const isOblique = !slices.areOnVoxels && !AXES.some((axis) => areParallel(axis, camera.forward));
  const number = `${slices.nearest(dot(camera.target, camera.forward)) + 1} / ${slices.count}`;
  return [number, isOblique && "Oblique", thickness_mm > 0 && `${formatLength(thickness_mm)} ${titleOf(mode)}`]
    .filter(Boolean)
    .join("\n");
}

function volumeCaption({ scene, quality }: ShownFrame): string {
  const { mode, cinematic } = settings.value;
  if (!scene.cinematic) return titleOf(scene.mode);
  const paths =
    quality === "quick"
      ? scene.mode === "cinematic"
        ? "moving"
        : "preview"
      : `${scene.cinematic.samples} / ${cinematic.samples} paths`;
  return mode === "cinematic" ? `Cinematic\n${paths}` : "";
}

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

function ScaleBar({ camera }: { camera: PaneCamera }): JSX.Element {
  const { has_spacing, geometry } = details.value;
  const unitsPerPixel = camera.mmPerPixel / (has_spacing ? 1 : geometry.spacing_mm[0]);
  const units = niceFloor((camera.width * unitsPerPixel) / 4);
  return (
    <p class="caption scale-bar" style={{ width: `${units / unitsPerPixel}px` }}>
      {has_spacing ? formatLength(units) : pluralized(units, "voxel")}
    </p>
  );
}

export function Captions({ pane }: { pane: PaneName }): JSX.Element {
  const shown = streams[pane].shown.value;
  const title = <strong>{paneTitle(pane)}</strong>;
  if (!shown) return <p class="caption top-left">{title}</p>;
  const { camera, scene, content } = shown;
  const window = scene.channel ? undefined : (scene.window as Window | undefined);
  const time = frameCaption(content.volume.frame);
  return (
    <>
      <p class="caption top-left">
        {title} <span class="number">{pane === "3d" ? volumeCaption(shown) : sliceCaption(shown)}</span>
        {shown.report.reduction > 1 && <span class="reduced">{`\nReduced copy, 1:${shown.report.reduction}`}</span>}
        {time && `\n${time}`}
        <LevelCaption report={shown.report} />
      </p>
      {details.value.has_orientation && <OrientationLetters camera={camera} />}
      {window && (
        <p class="caption bottom-left window">{`W ${formatNumber(window.width, 3)}  L ${formatNumber(window.level, 3)}`}</p>
      )}
      {camera.distance === null && <ScaleBar camera={camera} />}
    </>
  );
}

export function SliceSlider({ plane }: { plane: PlaneName }): JSX.Element {
  const slices = useComputed(() => slicesAlong(details.value.geometry, navigation.value[plane].forward));
  const last = useComputed(() => slices.value.count - 1);
  const index = useComputed(() =>
    slices.value.nearest(dot(navigation.value.crosshair_mm, navigation.value[plane].forward)),
  );
  return (
    <input
      class="slices"
      type="range"
      aria-label={`${paneTitle(plane)} slice`}
      tabIndex={-1}
      max={last.value}
      value={index.value}
      onInput={(event) => goToSlice(plane, event.currentTarget.valueAsNumber)}
    />
  );
}
