// Shows warnings about the data, progress bars and errors.
import type { JSX } from "preact";
import { capitalized } from "../model/format";
import { hasOnlyNamesakes, searches, takeNamesake } from "../model/identity";
import { discard, offer, postpone, restore } from "../model/kept_work";
import { failure, jobs, note } from "../model/notices";
import { fusedLayersOf } from "../model/overlays";
import { redacted } from "../model/privacy";
import { shownStates, type SeriesState } from "../model/series_state";
import { saveSession } from "../model/session";
import { warnings } from "../model/warnings";
import { connectionState } from "../server/connection";
import { IconButton } from "./controls";
import { Icon } from "./Icon";

export function Warnings(): JSX.Element | null {
  if (warnings.value.length === 0) return null;
  return (
    <ul class="warnings" aria-label="Warnings" tabIndex={0}>
      {warnings.value.map((warning) => (
        <li key={warning}>
          <Icon name="warning" />
          {warning}
        </li>
      ))}
    </ul>
  );
}

const ProgressBar = ({ fraction }: { fraction: number | null }): JSX.Element =>
  fraction ? <progress key="known" value={fraction} /> : <progress />;

function LoadingMessage({ state }: { state: SeriesState }): JSX.Element {
  const { series, query } = state;
  const error = query.error.value;
  if (hasOnlyNamesakes(state)) {
    return (
      <>
        <p>
          This session is of another scan than the open one of its name. Drop its files here, or pick another series.
        </p>
        <button type="button" onClick={() => takeNamesake(state.id)}>
          Use it on the open scan anyway
        </button>
      </>
    );
  }
  if (!series.value && searches.value === 0)
    return <p>This session is of a series that is not open. Drop its files here, or pick another series.</p>;
  if (error)
    return <p role="alert">{redacted(`This series cannot be shown: ${error}`, "This series cannot be shown.")}</p>;
  if (query.isEmpty.value) return <p>Waiting for the first slice</p>;
  return (
    <>
      <p>Loading</p>
      <ProgressBar fraction={query.progress.value} />
    </>
  );
}

export function Loading({ state }: { state: SeriesState }): JSX.Element | null {
  if (state.isReady.value) return null;
  return (
    <div class="loading">
      <LoadingMessage state={state} />
    </div>
  );
}

function KeptWorkOffer(): JSX.Element | null {
  const one = offer.value;
  if (!one) return null;
  const when = new Date(one.kept.saved_ms).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  return (
    <div class="notice" role="region" aria-label="Earlier work">
      <p>
        <strong>Earlier work on this scan</strong> was kept on {when}: {one.description}.
      </p>
      <button type="button" class="primary" onClick={() => void restore(one)}>
        Restore
      </button>
      <button type="button" onClick={() => void discard(one)}>
        Discard
      </button>
      <IconButton icon="close" label="Not now" onClick={() => postpone(one)} />
    </div>
  );
}

function Note(): JSX.Element | null {
  if (!note.value) return null;
  const { text, action } = note.value;
  const dismiss = (): null => (note.value = null);
  return (
    <div class="notice" role="note" aria-live="polite">
      <p>{text}</p>
      {action && (
        <button
          type="button"
          class="primary"
          onClick={() => {
            dismiss();
            action.run();
          }}
        >
          {action.label}
        </button>
      )}
      <IconButton icon="close" label="Dismiss the note" onClick={dismiss} />
    </div>
  );
}

export function Notices(): JSX.Element {
  const failed = failure.value;
  const loading = shownStates.value
    .flatMap((state) => fusedLayersOf(state).value)
    .find(({ progress }) => progress !== null);
  return (
    <div class="notices">
      {connectionState.value === "lost" && (
        <div class="notice bad" role="alert">
          <p>
            <strong>The connection is lost.</strong> The pictures are out of date until it is back. Your work up to then
            is kept. To keep what you do now, save the session.
          </p>
        </div>
      )}
      {connectionState.value === "replaced" && (
        <div class="notice bad" role="alert">
          <p>
            <strong>This viewer has ended.</strong> Open the new address, or run the notebook's cell again. To keep what
            you have done since it ended, save the session and open it there.
          </p>
          <button type="button" onClick={saveSession}>
            Save session
          </button>
        </div>
      )}
      {loading && (
        <div class="notice" role="status">
          <p>Loading the fused volume</p>
          <ProgressBar fraction={loading.progress} />
        </div>
      )}
      {[...jobs.value].map(([key, { title, fraction, cancel }]) => (
        <div class="notice" role="status" key={key}>
          <p>{title}</p>
          <ProgressBar fraction={fraction} />
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        </div>
      ))}
      <KeptWorkOffer />
      <Note />
      {failed && (
        <div class="notice bad" role="alert">
          <p>
            <strong>{failed.what}</strong>{" "}
            {redacted(/^[a-z]+ /.test(failed.why) ? capitalized(failed.why) : failed.why, "").trim()}
          </p>
          <IconButton icon="close" label="Dismiss" onClick={() => (failure.value = null)} />
        </div>
      )}
    </div>
  );
}
