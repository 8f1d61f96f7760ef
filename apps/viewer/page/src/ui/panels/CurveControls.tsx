// The curve's part of the Measure panel: drawing it, its length, and the straightened view.
import type { JSX } from "preact";
import { toggleTool } from "../../input/tools";
import { setCurvePoints, showStraightened, splineOf } from "../../model/curve";
import { formatLength, pluralized } from "../../model/format";
import { current } from "../../model/series_state";
import { activeSlot } from "../../model/slots";
import { details, edit, settings } from "../../model/state";
import { tool } from "../../model/workspace";
import { LengthField, Section } from "../controls";

export function CurveControls(): JSX.Element {
  const isStraightened = current.value.curve.value !== undefined;
  const curve = current.value.curve.value ?? settings.value.curve;
  const spline = splineOf().value;
  const numbers = curve && (
    <output class="numbers" aria-label="Curve's length">
      {[spline && formatLength(spline.length_mm, details.value), pluralized(curve.points_mm.length, "point")]
        .filter(Boolean)
        .join(", ")}
    </output>
  );
  if (isStraightened) {
    return (
      <Section title="Curve">
        {numbers}
        <p class="hint">
          Lengths along the middle and in a cross-section are true. Turn the cross-section's crosshair to turn the
          straightened views.
        </p>
      </Section>
    );
  }
  return (
    <Section title="Curve">
      <div class="buttons">
        <button type="button" aria-pressed={tool.value === "curve"} onClick={() => toggleTool("curve")}>
          Add points
        </button>
        {curve && (
          <>
            <button type="button" onClick={() => setCurvePoints(curve.points_mm.slice(0, -1))}>
              Remove the last
            </button>
            <button type="button" aria-label="Clear the curve" onClick={() => setCurvePoints([])}>
              Clear
            </button>
          </>
        )}
      </div>
      {tool.value === "curve" && !curve && (
        <p class="hint">
          Click along {details.value.is_microscopy ? "a fibre" : "a vessel, the spine or the jaw"}, on any slices.
        </p>
      )}
      {numbers}
      {curve && curve.points_mm.length > 1 && (
        <div class="fields">
          <LengthField
            label="Width"
            value={curve.width_mm}
            onChange={(width_mm) => edit({ curve: { ...curve, width_mm } })}
          />
          <button
            type="button"
            onClick={() => showStraightened(activeSlot.value.isCurrent.value ? activeSlot.value.name.value : "axial")}
          >
            Straighten
          </button>
        </div>
      )}
    </Section>
  );
}
