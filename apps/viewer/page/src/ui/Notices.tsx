// What the page has to say: warnings about the data, progress, and errors.
import type { JSX } from "preact";
import { sentence } from "../model/format";
import { failure, jobs } from "../model/notices";
import { discreet } from "../model/privacy";
import { saveSession } from "../model/session";
import { isReady, loading, overlay, series } from "../model/state";
import { warnings } from "../model/warnings";
import { link } from "../server/connection";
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

const Bar = ({ share }: { share: number | null }): JSX.Element =>
  share ? <progress key="known" value={share} /> : <progress />;

function LoadingWords(): JSX.Element {
  const error = loading.error.value;
  if (!series.value)
    return <p>This session is of a series that is not open. Drop its files here, or pick another series.</p>;
  if (error)
    return <p role="alert">{discreet(`This series cannot be shown: ${error}`, "This series cannot be shown.")}</p>;
  if (loading.isEmpty.value) return <p>Waiting for the first slice</p>;
  return (
    <>
      <p>Loading</p>
      <Bar share={loading.progress.value} />
    </>
  );
}

export function Loading(): JSX.Element | null {
  if (isReady.value) return null;
  return (
    <div class="loading">
      <LoadingWords />
    </div>
  );
}

export function Notices(): JSX.Element {
  const failed = failure.value;
  return (
    <div class="notices">
      {link.value === "lost" && (
        <div class="notice bad" role="alert">
          <p>
            <strong>The connection is lost.</strong> The pictures are out of date until it is back. If Lamina has ended,
            save the session before you leave this page.
          </p>
        </div>
      )}
      {link.value === "replaced" && (
        <div class="notice bad" role="alert">
          <p>
            <strong>Lamina was started anew, with a new address.</strong> Save the session before you leave this page,
            and open it there.
          </p>
          <button type="button" onClick={saveSession}>
            Save session
          </button>
        </div>
      )}
      {!overlay.facts.value && overlay.progress.value !== null && (
        <div class="notice" role="status">
          <p>Loading the fused volume</p>
          <Bar share={overlay.progress.value} />
        </div>
      )}
      {[...jobs.value].map(([key, { title, share, cancel }]) => (
        <div class="notice" role="status" key={key}>
          <p>{title}</p>
          <Bar share={share} />
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        </div>
      ))}
      {failed && (
        <div class="notice bad" role="alert">
          <p>
            <strong>{failed.what}</strong>{" "}
            {discreet(/^[a-z]+ /.test(failed.why) ? sentence(failed.why) : failed.why, "").trim()}
          </p>
          <IconButton icon="close" label="Dismiss" onClick={() => (failure.value = null)} />
        </div>
      )}
    </div>
  );
}
