// Moves the key light of shadows and cinematic.
import type { JSX } from "preact";
import { refixed, studioKeyLight } from "../../model/lights";
import { cameraOf } from "../../model/slots";
import { details, edit, settings } from "../../model/state";
import { Slider, Switch } from "../controls";

export function LightControls(): JSX.Element {
  const light = settings.value.light ?? studioKeyLight();
  const slider = (label: string, key: "azimuth_deg" | "elevation_deg", most: number): JSX.Element => (
    <Slider
      label={label}
      value={light[key]}
      range={[-most, most]}
      step={1}
      text={`${Math.round(light[key])}°`}
      onChange={(degrees) => edit({ light: { ...light, [key]: degrees } }, "light")}
    />
  );
  return (
    <>
      {slider("Light side", "azimuth_deg", 180)}
      {slider("Light up", "elevation_deg", 90)}
      <Switch
        label={`Light stays with the ${details.value.is_microscopy ? "specimen" : "patient"}`}
        value={light.fixed_to === "patient"}
        onChange={() => edit({ light: refixed(light, cameraOf("3d")) })}
      />
    </>
  );
}
