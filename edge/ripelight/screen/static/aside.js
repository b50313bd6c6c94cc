// Below the verdict: the controls that are needed now and then, and the demo's levers.

import { act, send } from "./api.js";
import { field, openForm, typed } from "./dialog.js";
import { $, button, el, show } from "./dom.js";
import { isInHand } from "./forms/lot.js";
import { label, t } from "./words.js";

const WANTED = { take_dark: "cap", take_white: "white", check_sample: "check_sample", belt_check_sample: "check_sample" };

function askTemperature(now) {
  const body = [
    field(t("Temperature, °C"), "celsius", now, { inputmode: "decimal" }),
    el("small", {}, t("It is stored with each fruit for an hour. Leave it empty to withdraw it.")),
  ];
  openForm(t("Fruit temperature"), body, { [t("Save")]: ({ celsius }) => act({ do: "settemperature", celsius: typed(celsius, -30, 70) }) });
}

export function showTools({ cycle, prompt, checking, point, temperature }) {
  const command = (text, name) => button(text, () => send({ do: name }), { name });
  const inHand = isInHand({ point, prompt });
  show(
    "tools",
    cycle !== "cubes" && [
      prompt?.code === "other_code" ? command(t("Go on with this fruit"), "keepfruit") : command(t("New references"), "reference"),
      checking || inHand ? command(checking ? t("Cancel the check") : t("Give up this fruit"), "discard") : command(t("Check sample"), "check"),
    ],
    button(temperature === null ? t("Temperature") : `${Math.round(10 * temperature) / 10} °C`, () => askTemperature(temperature), { name: "temperature" }),
  );
}

export function showDemo({ demo, cycle, prompt }) {
  $("demo").hidden = !demo;
  if (!demo) return;
  const lever = (text, pressed, action, wanted) =>
    button(text, () => send(action), { "aria-pressed": `${pressed}`, class: wanted && !pressed && "wanted" });
  const named = (choice) => (choice === "none" ? (cycle === "belt" ? t("sound fruit") : t("untreated fruit")) : label(choice));
  const levers = (title, buttons) => [el("h3", {}, title), el("div", { class: "buttons" }, buttons)];
  show(
    "demo",
    levers(
      cycle === "belt" ? t("Demo: what is on the belt") : t("Demo: what lies under the probe"),
      demo.choices.map((choice) => lever(named(choice), choice === demo.chosen, { do: "present", choice }, choice === WANTED[prompt?.code])),
    ),
    levers(
      t("Demo: cause a fault"),
      [null, ...demo.faults].map((fault) => lever(fault ? label(fault) : t("no fault"), fault === demo.fault, { do: "cause", fault })),
    ),
  );
}
