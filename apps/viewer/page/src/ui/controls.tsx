// Reusable form controls.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { formatNumber, fromHex, lengthUnitOf, titleOf, toHex } from "../model/format";
import type { Color, Window } from "../model/schema";
import { details } from "../model/state";
import { Icon, type IconName } from "./Icon";

interface Labelled<Value> {
  label: string;
  value: Value;
  onChange: (value: Value) => void;
}

interface IconButtonProps {
  icon: IconName;
  label: string;
  hint?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick: () => void;
}

export function IconButton({ icon, label, hint, pressed, disabled, onClick }: IconButtonProps): JSX.Element {
  return (
    <button
      type="button"
      class="plain"
      title={hint ? `${label} (${hint})` : label}
      aria-label={label}
      aria-pressed={pressed}
      disabled={disabled}
      onClick={onClick}
    >
      <Icon name={icon} />
    </button>
  );
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): JSX.Element {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export function Switch({ label, value, onChange }: Labelled<boolean>): JSX.Element {
  return (
    <label class="row switch">
      <span>{label}</span>
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.currentTarget.checked)} />
    </label>
  );
}

interface SliderProps extends Labelled<number> {
  range: [number, number];
  step?: number;
  text?: string;
}

export function Slider({ label, value, range: [low, high], step, text, onChange }: SliderProps): JSX.Element {
  return (
    <label class="row">
      <span>{label}</span>
      <input
        type="range"
        aria-label={label}
        min={low}
        max={high}
        step={step ?? (high - low) / 500}
        value={value}
        onInput={(event) => onChange(event.currentTarget.valueAsNumber)}
      />
      <output>{text ?? formatNumber(value, 3)}</output>
    </label>
  );
}

export function PercentSlider(props: Labelled<number>): JSX.Element {
  return <Slider {...props} range={[0, 1]} step={0.01} text={`${Math.round(100 * props.value)}%`} />;
}

interface TextFieldProps extends Labelled<string> {
  type?: "text" | "number";
  placeholder?: string;
  unit?: string;
}

/** Commits when typing ends, and then shows the value that is in force. Esc drops what was typed. */
export function TextField({ label, value, type = "text", placeholder, unit, onChange }: TextFieldProps): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  // An entry that is refused or clamped may leave the value as it was, so entries are counted too.
  const [entries, setEntries] = useState(0);
  // The value can change during typing, as a live stack's default window does. That must not replace the typed text.
  const isTyping = useRef(false);
  useLayoutEffect(() => {
    if (field.current && !isTyping.current) field.current.value = value;
  }, [value, entries]);
  function showValue(): void {
    isTyping.current = false;
    setEntries((count) => count + 1);
  }
  function take({ currentTarget: input }: JSX.TargetedEvent<HTMLInputElement>): void {
    if (input.value !== value) onChange(input.value);
    showValue();
  }
  function drop({ currentTarget: input }: JSX.TargetedEvent<HTMLInputElement>): void {
    isTyping.current = false;
    input.value = value;
  }
  return (
    <label class="field">
      <span>{label}</span>
      <input
        ref={field}
        type={type}
        step="any"
        aria-label={label}
        placeholder={placeholder}
        onInput={() => (isTyping.current = true)}
        onChange={take}
        onBlur={showValue}
        onKeyDown={(event) => event.key === "Escape" && drop(event)}
      />
      {unit && <span>{unit}</span>}
    </label>
  );
}

interface NumberFieldProps extends Omit<TextFieldProps, "value" | "onChange" | "type"> {
  /** Null shows the placeholder. */
  value: number | null;
  accepts?: (value: number) => boolean;
  onChange: (value: number) => void;
}

/** A number that a person may have typed is shown whole, and one that a drag has left is rounded. */
function fieldText(value: number): string {
  const short = Number(value.toPrecision(7));
  return Math.abs(short - value) <= 1e-12 * Math.abs(value) ? String(short) : formatNumber(value);
}

export function NumberField({ value, accepts, onChange, ...rest }: NumberFieldProps): JSX.Element {
  function take(text: string): void {
    const typed = parseFloat(text);
    if (Math.abs(typed) < 1e29 && (accepts?.(typed) ?? true)) onChange(typed);
  }
  return <TextField {...rest} type="number" value={value === null ? "" : fieldText(value)} onChange={take} />;
}

/** A positive length in millimetres, which is typed in the current series' unit. */
export function LengthField({ label, value, onChange }: Labelled<number>): JSX.Element {
  const [unit, mm] = lengthUnitOf(details.value);
  return (
    <NumberField
      label={label}
      unit={unit}
      value={value / mm}
      accepts={(to) => to > 0}
      onChange={(to) => onChange(to * mm)}
    />
  );
}

export function SearchField({
  label,
  value,
  autofocus,
  onChange,
}: Labelled<string> & { autofocus?: boolean }): JSX.Element {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      autofocus={autofocus}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

/** Tells whether a text has all the words of a search, in any order and letter case. */
export function matcherFor(search: string): (text: string) => boolean {
  const words = search.toLowerCase().split(/[\s_]+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

export function WindowFields({ value, onChange }: Omit<Labelled<Window>, "label">): JSX.Element {
  return (
    <div class="fields">
      <NumberField
        label="Width"
        value={value.width}
        accepts={(width) => width > 0}
        onChange={(width) => onChange({ ...value, width })}
      />
      <NumberField label="Level" value={value.level} onChange={(level) => onChange({ ...value, level })} />
    </div>
  );
}

interface SelectProps<Value> extends Labelled<Value> {
  options: readonly Value[];
  getTitle?: (value: Value) => string;
}

export function Select<Value extends string>(props: SelectProps<Value>): JSX.Element {
  const { label, value, options, getTitle = titleOf, onChange } = props;
  return (
    <label class="row">
      <span>{label}</span>
      <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value as Value)}>
        {options.map((option) => (
          <option key={option} value={option}>
            {getTitle(option)}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A row of buttons of which one is pressed. */
export function ToggleGroup<Value extends string>(props: SelectProps<Value>): JSX.Element {
  const { label, value, options, getTitle = titleOf, onChange } = props;
  return (
    <div class="buttons" role="group" aria-label={label}>
      {options.map((option) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {getTitle(option)}
        </button>
      ))}
    </div>
  );
}

export function ColorField({ label, value, onChange }: Labelled<Color>): JSX.Element {
  return (
    <input
      type="color"
      aria-label={label}
      value={toHex(value)}
      onInput={(event) => onChange(fromHex(event.currentTarget.value))}
    />
  );
}
