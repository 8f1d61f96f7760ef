// The sidebar that lists each input's series, with thumbnails.
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { timeCount } from "../model/channels";
import { pluralized } from "../model/format";
import { canRemove, listedIds, removeSeries, showSeries } from "../model/layout";
import { seriesPreview } from "../model/previews";
import { patientLine, seriesTitle } from "../model/privacy";
import { stateOf } from "../model/series_state";
import { hidesPatient, scanIdOf, seriesId } from "../model/workspace";
import { inputs } from "../server/library";
import type { Input, Series } from "../server/protocol";
import { IconButton } from "./controls";
import { Icon } from "./Icon";

interface SeriesCardProps {
  id: string;
  /** For a straightened view, its scan. */
  series: Series;
  namesPatient: boolean;
}

function SeriesCard({ id, series, namesPatient }: SeriesCardProps): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const isCurrent = id === seriesId.value;
  useLayoutEffect(() => {
    if (isCurrent) element.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const loaded = isCurrent && stateOf(id).isReady.value ? stateOf(id).details.value.geometry.size : undefined;
  const size = loaded ?? (id === series.id && !series.is_contours ? series.size : undefined);
  const [preview, title] = [seriesPreview(series.id), seriesTitle(id)];
  return (
    <div class="card" ref={element}>
      <button type="button" class="series" aria-current={isCurrent} title={title} onClick={() => showSeries(id)}>
        <span class="thumbnail">
          {preview && <img src={preview} alt="" draggable={false} />}
          {series.is_contours && <Icon name="lasso" />}
        </span>
        <span class="words">
          <strong>{title}</strong>
          {namesPatient && <span>{patientLine(series)}</span>}
          <span>{size?.join(" × ")}</span>
          <span>
            {[
              series.modality || series.format,
              series.number !== null && !title.startsWith(`Series ${series.number}`) && `series ${series.number}`,
              series.channels.length > 1 && pluralized(series.channels.length, "channel"),
              timeCount(series) > 1 && pluralized(timeCount(series), series.channels.length > 0 ? "time" : "frame"),
            ]
              .filter(Boolean)
              .join(" · ")}
            {series.warnings.length > 0 && <Icon name="warning" />}
          </span>
        </span>
      </button>
      {canRemove(id) && (
        <IconButton icon="close" label={`Remove ${title} from the list`} onClick={() => removeSeries(id)} />
      )}
    </div>
  );
}

function InputSection({ input, number }: { input: Input; number: number }): JSX.Element | null {
  const { name, series, skipped, skipped_count } = input;
  const isMixed = new Set(series.map(({ patient }) => JSON.stringify(patient))).size > 1;
  const cards = series.flatMap((one) =>
    listedIds.value.filter((id) => scanIdOf(id) === one.id).map((id) => ({ id, one })),
  );
  if (cards.length === 0) return null;
  return (
    <section>
      <h2>{hidesPatient.value ? `Input ${number}` : name}</h2>
      {cards.map(({ id, one }) => (
        <SeriesCard key={id} id={id} series={one} namesPatient={isMixed} />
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
