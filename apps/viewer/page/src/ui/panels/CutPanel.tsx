// The Cut panel: table removal, crop box, clip plane and lasso.
import type { JSX } from "preact";
import { paneTitle } from "../../model/axes";
import { keepsInside } from "../../input/drafts";
import { moveCropFace } from "../../input/handles";
import { mayBeCt } from "../../model/defaults";
import { pluralized, formatLength } from "../../model/format";
import { isSameJson } from "../../model/json";
import { PANES, type PaneName, type Settings } from "../../model/schema";
import { edit, details, navigation, settings } from "../../model/state";
import { AXES, along, dot, extentAlong, scale, type Vec } from "../../model/vec";
import { showsCrop, tool, updateWorkspace } from "../../model/workspace";
import { ToggleGroup, Section, Slider, Switch } from "../controls";

const FACES = [
  ["Right", "Left"],
  ["Front", "Back"],
  ["Feet", "Head"],
];

function Crop(): JSX.Element {
  const { crop, last_crop } = settings.value;
  const ranges = AXES.map((axis) => extentAlong(details.value.geometry.corners_mm, axis));
  const whole = { low_mm: ranges.map(([low]) => low) as Vec, high_mm: ranges.map(([, high]) => high) as Vec };
  return (
    <Section title="Crop">
      <Switch
        label="Crop to a box"
        value={crop !== null}
        onChange={(on) => edit({ crop: on ? (last_crop ?? whole) : null, last_crop: crop })}
      />
      {crop && (
        <Switch
          label="Show its handles"
          value={showsCrop.value}
          onChange={(on) => updateWorkspace({ show_crop: on })}
        />
      )}
      {crop &&
        FACES.flatMap((names, axis) =>
          (["low_mm", "high_mm"] as const).map((side, i) => (
            <Slider
              key={names[i]}
              label={names[i]}
              value={crop[side][axis]}
              range={ranges[axis]}
              text={formatLength(Math.max(0, (i === 0 ? 1 : -1) * (crop[side][axis] - ranges[axis][i])), details.value)}
              onChange={(to) => moveCropFace(axis, side, to)}
            />
          )),
        )}
      {crop && !isSameJson(crop, whole) && (
        <button type="button" onClick={() => edit({ crop: whole })}>
          Reset the box
        </button>
      )}
    </Section>
  );
}

/** A clip plane through the crosshair, parallel to a pane, that keeps the side away from the 3D camera. */
function clipAlong(pane: PaneName): Settings["clip"] {
  const { "3d": framing3d, crosshair_mm } = navigation.value;
  const { forward } = navigation.value[pane];
  return { point_mm: crosshair_mm, normal: dot(forward, framing3d.forward) < -1e-6 ? scale(forward, -1) : forward };
}

function ClipControls({ clip }: { clip: NonNullable<Settings["clip"]> }): JSX.Element {
  const { point_mm, normal } = clip;
  const [low, high] = extentAlong(details.value.geometry.corners_mm, normal);
  const offset = dot(point_mm, normal);
  return (
    <>
      <div class="buttons" role="group" aria-label="Clip along">
        {PANES.map((pane) => (
          <button
            type="button"
            key={pane}
            title="Put the plane there, through the crosshair"
            onClick={() => edit({ clip: clipAlong(pane) })}
          >
            {pane === "3d" ? "View" : paneTitle(pane)}
          </button>
        ))}
      </div>
      <Slider
        label="Depth"
        value={offset}
        range={[low, high]}
        text={formatLength(offset - low, details.value)}
        onChange={(to) => edit({ clip: { normal, point_mm: along(point_mm, normal, to - offset) } }, "clip")}
      />
      <button type="button" onClick={() => edit({ clip: { point_mm, normal: scale(normal, -1) } })}>
        Keep the other side
      </button>
    </>
  );
}

export function CutPanel(): JSX.Element {
  const { clip, remove_table, lassos, labels, region, fused, lassos_cut_labels, lassos_cut_fused } = settings.value;
  const isDrawing = tool.value === "lasso";
  return (
    <>
      <p class="hint">Cuts change the 3D view only. Slices and measurements keep every voxel.</p>
      {(mayBeCt(details.value) || remove_table) && (
        <Section title="Table">
          <Switch label="Remove the CT table" value={remove_table} onChange={(on) => edit({ remove_table: on })} />
        </Section>
      )}
      <Crop />
      <Section title="Clip plane">
        <Switch
          label="Clip with a plane"
          value={clip !== null}
          onChange={(on) => edit({ clip: on ? clipAlong("3d") : null })}
        />
        {clip && <ClipControls clip={clip} />}
      </Section>
      <Section title="Lasso">
        <Switch label="Draw loops in 3D" value={isDrawing} onChange={(on) => (tool.value = on ? "lasso" : "window")} />
        <ToggleGroup
          label="Lasso mode"
          value={keepsInside.value ? "keep inside" : "cut inside"}
          options={["cut inside", "keep inside"]}
          onChange={(mode) => (keepsInside.value = mode === "keep inside")}
        />
        {(labels ?? region) && (
          <Switch
            label="Cut the labels too"
            value={lassos_cut_labels}
            onChange={(on) => edit({ lassos_cut_labels: on })}
          />
        )}
        {fused && (
          <Switch
            label="Cut the fused volumes too"
            value={lassos_cut_fused}
            onChange={(on) => edit({ lassos_cut_fused: on })}
          />
        )}
        {lassos.length > 0 && (
          <button type="button" onClick={() => edit({ lassos: [] })}>
            Clear {pluralized(lassos.length, "cut")}
          </button>
        )}
      </Section>
    </>
  );
}
