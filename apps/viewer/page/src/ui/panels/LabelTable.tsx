// The table of a label map: a search, and each label's colour, volume and mean.
import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { capitalized, formatNumber, pluralized, volumeUnitOf } from "../../model/format";
import { canMeasureLabels, exportLabelTable, exportSurfaces, labelRows, labelStatistics } from "../../model/labels";
import { restyle, type LabelRow } from "../../model/labels";
import { jumpTo } from "../../model/navigation";
import { labelListOf, loadedLayersOf } from "../../model/overlays";
import { redacted } from "../../model/privacy";
import { current } from "../../model/series_state";
import { details } from "../../model/state";
import { ColorField, PercentSlider, SearchField, matcherFor } from "../controls";

const MAX_ROWS = 300;
const numberOrDash = (value: number | null | undefined): string =>
  value === undefined ? "" : value === null ? "–" : formatNumber(value, 3);

interface RowProps {
  row: LabelRow;
  hasFusedMean: boolean;
  isChosen: boolean;
  onChoose: () => void;
}

function Row({ row, hasFusedMean, isChosen, onChoose }: RowProps): JSX.Element {
  const { name, color, style, measures } = row;
  function choose(): void {
    onChoose();
    if (measures) jumpTo(measures.inner_point_mm);
  }
  return (
    <>
      <tr class={isChosen ? "chosen" : undefined}>
        <td>
          <ColorField
            label={`Colour of ${name}`}
            value={color}
            onChange={(to) => restyle([row], { color: to }, "label")}
          />
        </td>
        <th scope="row">
          <button type="button" title={`Go to ${name}`} onClick={choose}>
            {name}
          </button>
        </th>
        <td>{numberOrDash(measures && measures.volume_mm3 / volumeUnitOf(details.value)[1])}</td>
        <td>{numberOrDash(measures?.mean)}</td>
        {hasFusedMean && <td>{numberOrDash(measures?.fused_mean)}</td>}
        <td>
          <input
            type="checkbox"
            aria-label={`Show ${name}`}
            checked={style.visible}
            onChange={(event) => restyle([row], { visible: event.currentTarget.checked })}
          />
        </td>
      </tr>
      {isChosen && (
        <tr class="chosen">
          <td colSpan={hasFusedMean ? 6 : 5}>
            <PercentSlider
              label="Its opacity"
              value={style.opacity}
              onChange={(opacity) => restyle([row], { opacity }, "label")}
            />
          </td>
        </tr>
      )}
    </>
  );
}

export function LabelTable(): JSX.Element | null {
  const [search, chosen] = [useSignal(""), useSignal(0)];
  const list = labelListOf().value?.result;
  if (!list) return null;
  if (list.count === 0) return <p class="hint">It has no labels.</p>;
  const matches = matcherFor(search.value);
  const rows = labelRows.value.filter(
    ({ name, style }) => matches(name) || search.value.trim() === String(style.label),
  );
  const visible = rows.filter(({ style }) => style.visible);
  const fused = loadedLayersOf(current.value).at(0)?.details;
  const { result, error } = labelStatistics.value ?? {};
  const unlisted = list.count - list.labels.length;
  return (
    <>
      {list.count > 1 && (
        <SearchField label="Search labels" value={search.value} onChange={(text) => (search.value = text)} />
      )}
      <div class="labels">
        <table aria-label="Labels">
          <thead>
            <tr>
              <td />
              <th>{rows.length === 0 ? "No match" : pluralized(rows.length, "label")}</th>
              <th title="Volume">{canMeasureLabels.value && volumeUnitOf(details.value)[0]}</th>
              <th title="Mean">{canMeasureLabels.value && (details.value.unit || "mean")}</th>
              {fused && <th title="Mean of the fused volume">{canMeasureLabels.value && (fused.unit || "fused")}</th>}
              <td>
                <input
                  type="checkbox"
                  aria-label="Show all that are listed"
                  checked={visible.length === rows.length}
                  indeterminate={visible.length > 0 && visible.length < rows.length}
                  onChange={(event) => restyle(rows, { visible: event.currentTarget.checked })}
                />
              </td>
            </tr>
          </thead>
          <tbody>
            {rows.slice(0, MAX_ROWS).map((row) => (
              <Row
                key={row.style.label}
                row={row}
                hasFusedMean={Boolean(fused)}
                isChosen={chosen.value === row.style.label}
                onChoose={() => (chosen.value = row.style.label)}
              />
            ))}
          </tbody>
        </table>
      </div>
      {rows.length > MAX_ROWS && <p class="hint">Only the first {MAX_ROWS} are here. Search to find the others.</p>}
      {unlisted > 0 && <p class="hint">{pluralized(unlisted, "more label")} can be drawn, but not listed.</p>}
      {error !== undefined && <p class="hint warning">{redacted(capitalized(error), "They cannot be measured.")}</p>}
      {result?.warnings.slice(0, 3).map((warning) => (
        <p class="hint warning" key={warning}>
          {capitalized(warning)}
        </p>
      ))}
      {canMeasureLabels.value && (
        <div class="buttons">
          <button type="button" title="All numbers of all labels" onClick={() => void exportLabelTable()}>
            Save as CSV
          </button>
          <button
            type="button"
            title="The surfaces of the labels that are listed and shown"
            disabled={visible.length === 0}
            onClick={() => void exportSurfaces(visible)}
          >
            Save as STL
          </button>
        </div>
      )}
    </>
  );
}
