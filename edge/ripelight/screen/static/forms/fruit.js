// Correcting a stored fruit, and its laboratory values.

import { act } from "../api.js";
import { field, Mistake, openForm, question, STAY } from "../dialog.js";
import { el, show } from "../dom.js";
import { className } from "../readings.js";
import { t, word } from "../words.js";
import { pickLot } from "./lot.js";

export function renameFruit({ fruit, fruit_id }) {
  openForm(t("Rename"), field(t("Name"), "name", fruit, { onfocus: ({ target }) => target.select() }), {
    [t("Save")]: ({ name }) => act({ do: "renamefruit", fruit: fruit_id, name: name.value.trim() }),
  });
}

export function moveFruit({ fruit, fruit_id, lot_id }) {
  const text = t("{fruit} moves to the lot that you choose.", { fruit });
  pickLot(t("Move to another lot"), text, t("Move"), lot_id, (lot) => act({ do: "movefruit", fruit: fruit_id, lot: lot.id }));
}

export function voidFruit({ fruit, fruit_id, void: voided }) {
  const [verb, text] = voided
    ? [t("Restore"), t("{fruit} will count again.", { fruit })]
    : [t("Void"), t("{fruit} will no longer count. It stays stored, and can be restored.", { fruit })];
  question(verb, text, { [verb]: () => act({ do: "voidfruit", fruit: fruit_id, void: !voided }) });
}

export function withdrawValue({ fruit_id }, target, value) {
  question(t("Remove this value?"), `${word(target)}${t(": ")}${value}`, { [t("Remove")]: () => act({ do: "withdrawlab", fruit: fruit_id, target }) });
}

// For one fruit, or with none for one after another by name, as from a laboratory's sheet.
export function enterValue(reading, models, target = models[0]?.target, value = "") {
  const hint = (name) => {
    const model = models.find((each) => [each.target, word(each.target)].some((known) => known.toLowerCase() === name.trim().toLowerCase()));
    const classes = model?.screen ? [] : (model?.classes ?? []);
    show("lab-hint", classes.length ? classes.map(className).join(t(" or ")) : model?.unit);
    show("lab-classes", classes.map((each) => el("option", { value: word(each) })));
  };
  const body = [
    !reading && field(t("Fruit, by name or F number"), "fruit", ""),
    field(t("What was measured"), "measured", word(target ?? ""), { known: models.map((each) => word(each.target)), oninput: ({ target }) => hint(target.value) }),
    field(t("Value"), "result", value, { list: "lab-classes", autofocus: !!reading && !!target && "" }),
    el("datalist", { id: "lab-classes" }),
    el("small", { id: "lab-hint" }),
    el("b", { id: "lab-saved", role: "status" }),
  ];
  const save = async ({ fruit, measured, result }) => {
    const empty = [fruit, measured, result].find((input) => input?.value.trim() === "");
    if (empty) throw new Mistake(t("Fill in: {name}.", { name: empty.labels[0].firstChild.data }), empty);
    await act({ do: "enterlab", fruit: reading?.fruit_id ?? fruit.value, target: measured.value, value: result.value });
    if (reading) return;
    show("lab-saved", t("Saved for {fruit}: {value}", { fruit: fruit.value, value: result.value }));
    fruit.value = result.value = "";
    fruit.focus();
    return STAY;
  };
  if (openForm(reading ? `${t("Laboratory value")} · ${reading.fruit}` : t("Laboratory values"), body, { [t("Save")]: save })) hint(target ?? "");
}
