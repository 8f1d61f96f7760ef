// The region's part of the Measure panel: growing, the brush, its numbers, its cut and its files.
import type { JSX } from "preact";
import { toggleTool } from "../../input/tools";
import { capitalized, statisticsLines, volumeUnitOf, withUnit } from "../../model/format";
import { redacted } from "../../model/privacy";
import { brushRadius, changeGrowth, chooseSource, exportRegion, growthOptions } from "../../model/region";
import { regionMeasures, regionObstacle, setBrushRadius, source, sourceTitle, sources } from "../../model/region";
import type { Region } from "../../model/schema";
import { details, edit, series, settings } from "../../model/state";
import { tool, type Tool } from "../../model/workspace";
import { LengthField, NumberField, Section, Select, ToggleGroup } from "../controls";

const RULES = { above: "Above", below: "Below", share: "% of max" };
const CUTS = { none: "Colour", keep: "Keep", remove: "Remove" };

function GrowthControls(): JSX.Element {
  const { rule, threshold, share, radius_mm } = growthOptions.value;
  return (
    <>
      {sources.value.length > 1 && !settings.value.region && (
        <Select
          label="Grow on"
          value={String(sources.value.indexOf(source.value))}
          options={sources.value.map((_, i) => String(i))}
          getTitle={(i) => sourceTitle(sources.value[Number(i)])}
          onChange={(i) => chooseSource(Number(i))}
        />
      )}
      <ToggleGroup
        label="Rule"
        value={rule}
        options={["above", "below", "share"]}
        getTitle={(name) => RULES[name]}
        onChange={(name) => changeGrowth({ rule: name })}
      />
      <div class="fields">
        {rule === "share" ? (
          <NumberField
            label="Percent"
            value={100 * share}
            accepts={(percent) => percent > 0 && percent <= 100}
            onChange={(percent) => changeGrowth({ share: percent / 100 })}
          />
        ) : (
          <NumberField
            label="Value"
            value={threshold}
            placeholder="auto"
            onChange={(to) => changeGrowth({ threshold: to })}
          />
        )}
        <LengthField label="Radius" value={radius_mm} onChange={(to) => changeGrowth({ radius_mm: to })} />
      </div>
    </>
  );
}

function Numbers(): JSX.Element {
  const { result, error } = regionMeasures.value ?? {};
  const [{ unit }, [volumeUnit, size]] = [source.value.details, volumeUnitOf(source.value.details)];
  const { values, threshold = null } = result ?? {};
  const lines = result && [
    withUnit(result.volume_mm3 / size, volumeUnit),
    ...statisticsLines(values, unit),
    typeof values?.peak === "number" && `Peak ${withUnit(values.peak, unit)}`,
    threshold !== null && growthOptions.value.rule === "share" && `Threshold ${withUnit(threshold, unit)}`,
  ];
  return (
    <>
      <output class="numbers" aria-label="Region's numbers">
        {lines?.filter(Boolean).join("\n") ?? (error === undefined && "…")}
      </output>
      {[...(error === undefined ? [] : [redacted(error, "It cannot be made.")]), ...(result?.warnings ?? [])].map(
        (text) => (
          <p class="hint warning" key={text}>
            {capitalized(text)}
          </p>
        ),
      )}
    </>
  );
}

function RegionUses({ region }: { region: Region }): JSX.Element {
  return (
    <>
      {(sources.value.length > 1 || region.series !== series.value?.id || series.value.frames > 1) && (
        <p class="hint source">On {sourceTitle(source.value)}</p>
      )}
      <Numbers />
      <div class="row">
        <span>In 3D</span>
        <ToggleGroup
          label="The region in 3D"
          value={region.cut}
          options={["none", "keep", "remove"]}
          getTitle={(name) => CUTS[name]}
          onChange={(cut) => edit({ region: { ...region, cut } })}
        />
      </div>
      <div class="buttons">
        <button type="button" onClick={() => void exportRegion("nii.gz")}>
          Save NIfTI
        </button>
        <button type="button" title="A segmentation for 3D Slicer" onClick={() => void exportRegion("seg.nrrd")}>
          Save .seg.nrrd
        </button>
        <button type="button" aria-label="Clear the region" onClick={() => edit({ region: null })}>
          Clear
        </button>
      </div>
    </>
  );
}

export function RegionControls(): JSX.Element {
  const { region } = settings.value;
  if (regionObstacle.value) {
    return (
      <Section title="Region">
        <p class="hint">{regionObstacle.value}</p>
      </Section>
    );
  }
  return (
    <Section title="Region">
      <ToggleGroup<Tool>
        label="Region tool"
        value={tool.value}
        options={["grow", "paint", "erase"]}
        onChange={toggleTool}
      />
      {tool.value === "grow" && <GrowthControls />}
      {tool.value === "grow" && !region && (
        <p class="hint">
          Click {details.value.is_microscopy ? "an object" : "a lesion or an organ"}. The region stays within the
          radius.
        </p>
      )}
      {(tool.value === "paint" || tool.value === "erase") && (
        <LengthField label="Brush radius" value={brushRadius.value} onChange={setBrushRadius} />
      )}
      {region && <RegionUses region={region} />}
    </Section>
  );
}
