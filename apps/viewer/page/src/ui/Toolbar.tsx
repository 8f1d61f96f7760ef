// The toolbar: the Open, Save and View menus, tools, undo and patient details.
import { computed, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { dialog } from "../input/keys";
import { TOOLS, chooseTool } from "../input/tools";
import { chooseLayout, setCells } from "../model/layout";
import { exportCsv, hasMeasurements } from "../model/measurement_csv";
import { resetViews } from "../model/navigation";
import { chooseFiles } from "../model/open_files";
import { patientLine } from "../model/privacy";
import { saveSession } from "../model/session";
import { current } from "../model/series_state";
import { details, isReady, redo, series, undo } from "../model/state";
import { hidesPatient, panel, showsSeries, tool, updateWorkspace } from "../model/workspace";
import { IconButton } from "./controls";
import { Icon, type IconName } from "./Icon";

const canUndo = computed(() => current.value.history.value.past.length > 0);
const canRedo = computed(() => current.value.history.value.future.length > 0);

interface MenuProps {
  icon: IconName;
  label: string;
  /** Each item's label, its action, and whether it is enabled. */
  items: [string, () => unknown, boolean][];
}

function Menu({ icon, label, items }: MenuProps): JSX.Element {
  const isOpen = useSignal(false);
  function onFocusOut({ currentTarget, relatedTarget }: JSX.TargetedFocusEvent<HTMLElement>): void {
    if (!currentTarget.contains(relatedTarget as Node | null)) isOpen.value = false;
  }
  function onKeyDown(event: JSX.TargetedKeyboardEvent<HTMLElement>): void {
    const move = { ArrowDown: 1, ArrowUp: -1, Escape: 0 }[event.key];
    if (move === undefined || !isOpen.value) return;
    event.preventDefault();
    const buttons = [...event.currentTarget.querySelectorAll<HTMLElement>("button:enabled")];
    buttons.at(move === 0 ? 0 : (buttons.indexOf(event.target as HTMLElement) + move) % buttons.length)?.focus();
    isOpen.value = move !== 0;
  }
  function toggle({ currentTarget }: JSX.TargetedMouseEvent<HTMLElement>): void {
    // Safari does not focus a button that is clicked.
    currentTarget.focus();
    isOpen.value = !isOpen.value;
  }
  return (
    <div class="menu" onFocusOut={onFocusOut} onKeyDown={onKeyDown}>
      <button type="button" class="plain" aria-haspopup="menu" aria-expanded={isOpen.value} onClick={toggle}>
        <Icon name={icon} />
        {label}
      </button>
      {isOpen.value && (
        <div role="menu" onMouseDown={(event) => event.preventDefault()} onClick={() => (isOpen.value = false)}>
          {items.map(([words, run, can]) => (
            <button type="button" role="menuitem" class="plain" key={words} disabled={!can} onClick={run}>
              {words}
            </button>
          ))}
        </div>
      )}
    </div>
  );
}

export function Toolbar(): JSX.Element {
  const hides = hidesPatient.value;
  const hasAttributes = isReady.value && series.value?.format === "DICOM" && !current.value.curve.value;
  return (
    <header>
      <h1>
        <Icon name="logo" />
        <span>Lamina</span>
      </h1>
      <IconButton
        icon="list"
        label="Series list"
        pressed={showsSeries.value}
        onClick={() => updateWorkspace({ show_series: !showsSeries.value })}
      />
      <Menu
        icon="open"
        label="Open"
        items={[
          ["Folder…", () => chooseFiles("folder"), true],
          ["Files or zip…", () => chooseFiles("files"), true],
          ["Session…", () => chooseFiles("text"), true],
        ]}
      />
      <Menu
        icon="save"
        label="Save"
        items={[
          ["Figure…", () => (dialog.value = "figure"), isReady.value],
          ["Turntable movie…", () => (dialog.value = "movie"), isReady.value],
          ["Measurements as CSV", exportCsv, hasMeasurements.value],
          ["Session", saveSession, true],
        ]}
      />
      <Menu
        icon="restore"
        label="View"
        items={[
          ["Three planes and 3D", () => setCells(null), true],
          ["One pane", () => chooseLayout(1), true],
          ["Compare in 2 panes", () => chooseLayout(2), true],
          ["Compare in 4 panes", () => chooseLayout(4), true],
          ["Compare in 6 panes", () => chooseLayout(6), true],
          ["Reset the planes and the camera", resetViews, isReady.value],
          ["DICOM attributes…", () => (dialog.value = "attributes"), hasAttributes],
        ]}
      />
      <div class="group" role="group" aria-label="Tools">
        {TOOLS.map(({ name, key, title }) => (
          <IconButton
            key={name}
            icon={name}
            label={title}
            hint={key.toUpperCase()}
            pressed={tool.value === name}
            onClick={() => chooseTool(name)}
          />
        ))}
      </div>
      <div class="group">
        <IconButton icon="undo" label="Undo" hint="Ctrl+Z" disabled={!canUndo.value} onClick={undo} />
        <IconButton icon="redo" label="Redo" hint="Ctrl+Y" disabled={!canRedo.value} onClick={redo} />
      </div>
      <p class="patient">{hides ? "Patient details hidden" : series.value && patientLine(series.value)}</p>
      {(hides || !details.value.is_microscopy) && (
        <IconButton
          icon={hides ? "hidden" : "shown"}
          label="Hide patient details"
          hint="H"
          pressed={hides}
          onClick={() => updateWorkspace({ hide_patient: !hides })}
        />
      )}
      <IconButton icon="help" label="Keys and mouse" hint="?" onClick={() => (dialog.value = "help")} />
      <IconButton
        icon="panel"
        label="Controls"
        pressed={panel.value !== null}
        onClick={() => updateWorkspace({ panel: panel.value ? null : "look" })}
      />
    </header>
  );
}
