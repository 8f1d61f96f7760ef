// The Layers panel: chooses and styles the overlays, a label map and fused volumes.
import type { JSX } from "preact";
import { newFused, newLabels } from "../../model/defaults";
import { formatNumber } from "../../model/format";
import { listedIds } from "../../model/layout";
import { showNote } from "../../model/notices";
import { fusedIn, fusedLayersOf, matchingFrame, setFused, type FusedLayer } from "../../model/overlays";
import { distinctTitle } from "../../model/privacy";
import { COLOR_MAPS, MAX_ISOLINES, MAX_MORE_FUSED, type Fused } from "../../model/schema";
import { current } from "../../model/series_state";
import { edit, series, settings } from "../../model/state";
import { seriesById } from "../../server/library";
import type { Series } from "../../server/protocol";
import { AlignControls } from "../CompareBar";
import { PercentSlider, Section, Select, Slider, Switch, TextField, WindowFields } from "../controls";
import { LabelTable } from "./LabelTable";

const canBeLabels = ({ is_color, has_palette }: Series): boolean => !is_color || has_palette;
const canBeFused = ({ is_color, is_contours }: Series): boolean => !is_color && !is_contours;

const othersThat = (suits: (one: Series) => boolean): string[] =>
  listedIds.value.filter((id) => id !== series.value?.id && seriesById(id) && suits(seriesById(id)!));

interface SeriesSelectProps {
  label?: string;
  value: string | undefined;
  options: string[];
  onChange: (id: string) => void;
}

function SeriesSelect({ label = "Series", value = "", options, onChange }: SeriesSelectProps): JSX.Element {
  const getTitle = (id: string): string =>
    id ? `${seriesById(id)?.modality ?? ""} ${distinctTitle(id)}`.trim() : "None";
  return (
    <Select
      label={label}
      value={value}
      options={[...new Set(["", ...options, value])]}
      getTitle={getTitle}
      onChange={onChange}
    />
  );
}

function LabelControls(): JSX.Element {
  const { labels } = settings.value;
  return (
    <Section title="Label map">
      <SeriesSelect
        value={labels?.series}
        options={othersThat(canBeLabels)}
        onChange={(id) => edit({ labels: id ? newLabels(id) : null })}
      />
      {labels && (
        <>
          <Switch
            label="Outline on slices"
            value={labels.outline}
            onChange={(outline) => edit({ labels: { ...labels, outline } })}
          />
          {/* An outline is opaque, so then the opacity is only that in 3D. */}
          <PercentSlider
            label={labels.outline ? "3D opacity" : "Opacity"}
            value={labels.opacity}
            onChange={(opacity) => edit({ labels: { ...labels, opacity } }, "labels")}
          />
          <LabelTable key={labels.series} />
        </>
      )}
    </Section>
  );
}

/** Undefined unless the text is a short list of numbers. A comma is no separator, as it may be a decimal one. */
function levelsIn(text: string): number[] | undefined {
  const levels = text
    .split(/[,;]?\s+|;/)
    .filter(Boolean)
    .map(Number);
  return levels.length <= MAX_ISOLINES && levels.every((level) => Math.abs(level) < 1e29) ? levels : undefined;
}

function FusedControls({ layer, index }: { layer: FusedLayer; index: number }): JSX.Element {
  const { settings: fused, window, details, isolines } = layer;
  const change = (part: Partial<Fused>, gesture?: string): void =>
    setFused(fusedIn(settings.value).with(index, { ...fused, ...part }), gesture);
  const { has_suv, frames = 1, modality } = seriesById(fused.series) ?? {};
  function takeLevels(text: string): void {
    const levels = levelsIn(text);
    if (levels) change({ isolines: levels });
    else showNote(`Give up to ${MAX_ISOLINES} numbers with spaces between them, such as 20 40 57.5.`);
  }
  return (
    <>
      {has_suv && (
        <Switch
          label="Body-weight SUV"
          value={fused.suv}
          onChange={(suv) => change({ suv, window: null, isolines: fused.isolines && [] })}
        />
      )}
      <PercentSlider label="Opacity" value={fused.opacity} onChange={(opacity) => change({ opacity }, "fused")} />
      <Select
        label="Colours"
        value={fused.color_map}
        options={COLOR_MAPS}
        onChange={(color_map) => change({ color_map })}
      />
      {window && <WindowFields value={window} onChange={(to) => change({ window: to })} />}
      {frames > 1 && matchingFrame(current.value, fused.series, 0) === undefined && (
        <Slider
          label="Frame"
          value={fused.frame}
          range={[0, frames - 1]}
          step={1}
          text={String(fused.frame + 1)}
          onChange={(frame) => change({ frame }, "fused")}
        />
      )}
      <Switch
        label={modality === "RTDOSE" ? "Isodose lines" : "Isolines"}
        value={fused.isolines !== null}
        onChange={(on) => change({ isolines: on ? [] : null })}
      />
      {fused.isolines && (
        <TextField
          label={details?.unit ? `At, in ${details.unit}` : "At"}
          value={isolines.map((level) => formatNumber(level, 8)).join(" ")}
          onChange={takeLevels}
        />
      )}
      {details && !current.value.curve.value && <AlignControls moving={[fused.series]} label="Align it to the scan" />}
    </>
  );
}

function FusedVolumes(): JSX.Element {
  const [layers, all] = [fusedLayersOf().value, fusedIn(settings.value)];
  const unused = othersThat(canBeFused).filter((id) => all.every((one) => one.series !== id));
  const choose = (index: number, id: string): void =>
    setFused(all.toSpliced(index, 1, ...(id ? [newFused(id, all.toSpliced(index, 1))] : [])));
  const hasRoom =
    all.length > 0 && all.length <= MAX_MORE_FUSED && unused.some((id) => id !== settings.value.labels?.series);
  return (
    <>
      {Array.from({ length: Math.max(1, layers.length) }, (_, i) => (
        <Section key={i} title={i === 0 ? "Fused volume" : `Fused volume ${i + 1}`}>
          <SeriesSelect value={all.at(i)?.series} options={unused} onChange={(id) => choose(i, id)} />
          {i < layers.length && <FusedControls layer={layers[i]} index={i} />}
        </Section>
      ))}
      {hasRoom && (
        <SeriesSelect
          key={all.length}
          label="Fuse also"
          value=""
          options={unused}
          onChange={(id) => choose(all.length, id)}
        />
      )}
    </>
  );
}

export function LayersPanel(): JSX.Element {
  const { labels, fused } = settings.value;
  return (
    <>
      {!labels && !fused && (
        <p class="hint">Any other open series can lie over this one, where its own geometry puts it.</p>
      )}
      <LabelControls />
      <FusedVolumes />
    </>
  );
}
