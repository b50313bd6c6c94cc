// What a buyer accepts: one form for all of a lot's targets.

import { act } from "../api.js";
import { choice, field, Mistake, openForm, typed } from "../dialog.js";
import { el } from "../dom.js";
import { className, NOT_DETECTED } from "../readings.js";
import { t, word } from "../words.js";

const asPercent = (share) => Number((100 * share).toPrecision(6));

function targetFields({ target, unit, classes, limits }, index) {
  const number = (text, name, value) => field(text, `${name}${index}`, value, { inputmode: "decimal" });
  const tick = (name) =>
    el("label", { class: "tick" }, el("input", { type: "checkbox", name: `class${index}`, value: name, checked: limits.classes?.includes(name) && "" }), className(name));
  const fields = classes.length
    ? [classes.map(tick), number(t("Precision, ±%"), "precision", limits.precision && asPercent(limits.precision))]
    : [number(t("At least"), "low", limits.low), number(t("At most"), "high", limits.high), number(t("Precision, ±"), "precision", limits.precision)];
  return el("fieldset", { "aria-label": word(target) }, el("h4", {}, word(target), " ", el("small", {}, unit)), el("div", { class: "fields narrow" }, fields));
}

function typedLimits(fields, { classes, span }, index) {
  const precision = fields[`precision${index}`];
  if (classes.length) {
    const ticked = [...fields].filter((input) => input.name === `class${index}` && input.checked);
    return { classes: ticked.map((input) => input.value), precision: typed(precision, 0.1, 50) / 100 || null };
  }
  const [low, high] = [typed(fields[`low${index}`]), typed(fields[`high${index}`])];
  if (low !== null && high !== null && low > high) throw new Mistake(t("The low limit is above the high one."), fields[`low${index}`]);
  const width = span ? Number((span[1] - span[0]).toPrecision(1)) : 100;
  return { low, high, precision: typed(precision, Math.max(width / 1000, 1e-6), width) };
}

export function specify({ id, specification }, models) {
  const targets = models.map((model) => (model.screen ? { ...model, classes: [NOT_DETECTED] } : model));
  const body = [
    el(
      "div",
      { class: "fields" },
      choice(t("The limits apply to"), "basis", specification.basis, [["share", t("each fruit")], ["mean", t("the mean")]]),
      field(t("Share to pass, %"), "share", asPercent(specification.share), { inputmode: "decimal" }),
    ),
    targets.map(targetFields),
    el("small", {}, t("Classes are always judged by their share. Precision is how closely the lot should be known, and may be left empty.")),
  ];
  const save = (fields) => {
    const limits = Object.fromEntries(targets.map((each, index) => [each.target, typedLimits(fields, each, index)]));
    const share = typed(fields.share, 1, 99.9) / 100 || specification.share;
    return act({ do: "specify", lot: id, specification: { limits, basis: fields.basis.value, share } });
  };
  openForm(t("Specification"), body, { [t("Save")]: save });
}
