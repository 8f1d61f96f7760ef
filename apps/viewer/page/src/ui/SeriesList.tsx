// The sidebar that lists each input's series, with thumbnails.
import type { JSX } from "preact";
import { timeCount } from "../model/channels";
import { pluralized } from "../model/format";
import { seriesPreview } from "../model/previews";
import { patientLine, seriesTitle } from "../model/privacy";
import { updateWorkspace, details, hidesPatient, isReady, seriesId } from "../model/state";
import { inputs } from "../server/library";
import type { Input, Series } from "../server/protocol";
import { Icon } from "./Icon";

function SeriesCard({ series, namesPatient }: { series: Series; namesPatient: boolean }): JSX.Element {
  const isCurrent = series.id === seriesId.value;
  const size = isCurrent && isReady.value ? details.value.geometry.size : series.size;
  const preview = seriesPreview(series.id);
  return (
    <button
      type="button"
      class="series"
      aria-current={isCurrent}
      title={seriesTitle(series)}
      onClick={() => updateWorkspace({ series: series.id })}
    >
      <span class="thumbnail">{preview && <img src={preview} alt="" draggable={false} />}</span>
      <span class="words">
        <strong>{seriesTitle(series)}</strong>
        {namesPatient && <span>{patientLine(series)}</span>}
        <span>{size.join(" × ")}</span>
        <span>
          {[
            series.modality || series.format,
            series.channels.length > 1 && pluralized(series.channels.length, "channel"),
            timeCount(series) > 1 && pluralized(timeCount(series), series.channels.length > 0 ? "time" : "frame"),
          ]
            .filter(Boolean)
            .join(" · ")}
          {series.warnings.length > 0 && <Icon name="warning" />}
        </span>
      </span>
    </button>
  );
}

function InputSection({ input, number }: { input: Input; number: number }): JSX.Element {
  const { name, series, skipped, skipped_count } = input;
  const isMixed = new Set(series.map(({ patient }) => JSON.stringify(patient))).size > 1;
  return (
    <section>
      <h2>{hidesPatient.value ? `Input ${number}` : name}</h2>
      {series.map((one) => (
        <SeriesCard key={one.id} series={one} namesPatient={isMixed} />
      ))}
      {skipped_count > 0 && (
        <details>
          <summary>{pluralized(skipped_count, "file")} skipped</summary>
          {hidesPatient.value ? (
            <p>Show patient details to read their names.</p>
          ) : (
            skipped.map((line) => <p key={line}>{line}</p>)
          )}
          {skipped_count > skipped.length && <p>And more, which lamina info lists.</p>}
        </details>
      )}
    </section>
  );
}

export function SeriesList(): JSX.Element {
  return (
    <nav aria-label="Series">
      {inputs.value.map((input, i) => (
        <InputSection key={i} input={input} number={i + 1} />
      ))}
      <p class="hint">Drop a folder, files or a zip anywhere to open it.</p>
    </nav>
  );
}
