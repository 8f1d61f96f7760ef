// The bar over panes of several scans: what is linked between them, and their alignment.
import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { align, alignmentBetween, areAligned, removeAlignment } from "../model/alignment";
import { formatLength, titleOf } from "../model/format";
import { jobs } from "../model/notices";
import { centerOf } from "../model/planes";
import { distinctTitle } from "../model/privacy";
import { degreesOf, moved } from "../model/rigid";
import { current, shownStates } from "../model/series_state";
import { length, sub } from "../model/vec";
import { links, updateWorkspace } from "../model/workspace";

const scans = computed(() => shownStates.value.filter((state) => !state.curve.value));

/** Aligns other series to the current one, or says how far they were moved and can undo that. */
export function AlignControls({ moving, label }: { moving: string[]; label: string }): JSX.Element {
  const fixed = current.value;
  const transforms = moving.map((id) => alignmentBetween(fixed.id, id));
  const [transform] = transforms;
  if (!transform || transforms.includes(undefined)) {
    return (
      <button
        type="button"
        class="align"
        title={`Turns and shifts ${moving.map(distinctTitle).join(" and ")} to fit ${distinctTitle(fixed.id)}`}
        disabled={!fixed.isReady.value || [...jobs.value.values()].some(({ title }) => title === "Aligning")}
        onClick={() =>
          void align(
            fixed,
            moving.filter((_, i) => !transforms[i]),
          )
        }
      >
        {label}
      </button>
    );
  }
  const center = centerOf(fixed.details.value.geometry);
  const shift = formatLength(Number(length(sub(moved(transform, center), center)).toPrecision(3)), fixed.details.value);
  const direct = moving.filter((id) => areAligned(fixed.id, id));
  return (
    <div class="aligned">
      <output aria-label="Alignment">
        {moving.length > 1 ? "Aligned" : `Aligned by ${shift} and ${degreesOf(transform).toFixed(1)}°`}
      </output>
      {direct.length > 0 && (
        <button
          type="button"
          aria-label="Undo the alignment"
          onClick={() => direct.forEach((id) => removeAlignment(fixed.id, id))}
        >
          Undo
        </button>
      )}
    </div>
  );
}

export function CompareBar(): JSX.Element | null {
  if (scans.value.length < 2) return null;
  const others = scans.value.filter((state) => state !== current.value && state.series.value);
  return (
    <div class="compare" role="group" aria-label="Compare">
      <span>Link</span>
      {(["position", "zoom", "window"] as const).map((name) => (
        <button
          type="button"
          key={name}
          aria-label={`Link ${name}`}
          aria-pressed={links.value[name]}
          onClick={() => updateWorkspace({ links: { ...links.value, [name]: !links.value[name] } })}
        >
          {titleOf(name)}
        </button>
      ))}
      {others.length > 0 && !current.value.curve.value && (
        <AlignControls moving={others.map(({ id }) => id)} label="Align the studies" />
      )}
    </div>
  );
}
