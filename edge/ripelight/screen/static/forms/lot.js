// Starting, continuing, closing, describing and merging lots.

import { go } from "../address.js";
import { act, ask, complain } from "../api.js";
import { choice, field, furtherQuestion, Mistake, openForm, question } from "../dialog.js";
import { $, el, show } from "../dom.js";
import { joined } from "../parts.js";
import { language, moment, t, word } from "../words.js";

const DETAILS = ["grower", "block", "operator", "note"];

export const detailNames = () => ({ name: t("Lot name"), grower: t("Grower"), block: t("Block"), operator: t("Operator"), note: t("Note") });

// Refused tries count too.
export const isInHand = ({ point, prompt }) => point > 0 || ["retake", "finish_fruit", "other_code"].includes(prompt?.code);

const lotText = (lot) => joined(lot.name, lot.grower, moment(lot.started, false), t("{n} fruit", { n: lot.fruit }));

const choices = () => ask("lots/choices", { language: language() }).catch(complain);

function detailFields(values, used) {
  const fields = DETAILS.map((name) => field(detailNames()[name], name, values[name], { known: used[name], maxlength: name === "note" ? 500 : 200 }));
  return el("div", { class: "fields" }, fields);
}

const typedDetails = (fields) => Object.fromEntries(["name", ...DETAILS].map((name) => [name, fields[name].value.trim()]));

// The device changes the lot only between two fruit, so the operator is asked about one in hand.
async function changeLot(action, then) {
  const change = () => act(action).then(then);
  const { point, points, checking, stray, prompt } = await ask("state");
  if (!isInHand({ point, prompt }) || checking) return change();
  const text = [t("It has {point} of {points} points.", { point, points }), " ", stray && t("That may be one press too many on the last fruit.")];
  await furtherQuestion(t("A fruit is partly scanned"), text, {
    [t("Finish it first")]: change,
    [t("Give it up")]: () => act({ do: "discard" }).then(change),
  });
}

const resume = (lot) => changeLot({ do: "startlot", name: lot.name, resume: lot.id });

async function startOrAsk(details) {
  const start = () => changeLot({ do: "startlot", ...details });
  const [namesake] = details.name ? await ask("lots/called", { name: details.name }) : [];
  if (!namesake) return start();
  await furtherQuestion(t("This name has been used"), joined(lotText(namesake), word(namesake.product)), {
    [t("Start a new lot")]: start,
    [t("Continue that lot")]: () => resume(namesake),
  });
}

export async function startLot({ product, products }, open) {
  const offered = await choices();
  if (!offered) return;
  const showDefault = (name) => show("default-specification", t("Specification"), t(": "), offered.specifications[name] || t("none"));
  const options = products.map(({ name }) => [name, word(name)]);
  const body = [
    field(t("Lot name"), "name", "", { placeholder: t("optional") }),
    products.length > 1 && choice(t("Product"), "product", product, options, { onchange: ({ target }) => showDefault(target.value) }),
    detailFields({ operator: open?.operator }, offered.used),
    el("p", { id: "default-specification" }),
    open && el("small", {}, t("This closes {name}.", open)),
  ];
  const start = (fields) => startOrAsk({ ...typedDetails(fields), product: fields.product?.value ?? product });
  if (openForm(t("New lot"), body, { [t("Start lot")]: start })) showDefault(product);
}

export function continueLot(lot, open) {
  const text = `${t("New fruit will join {name}.", lot)} ${open ? t("This closes {name}.", open) : ""}`;
  question(t("Continue lot"), text, { [t("Continue lot")]: () => resume(lot) });
}

export function closeLot(lot) {
  const visit = () => go(`lots/${lot.number}`); // its verdict and its receipt are wanted next
  // Another lot may have been opened while the question stood.
  const close = async () => ((await ask("lots/open"))?.id === lot.id ? changeLot({ do: "closelot" }, visit) : visit());
  question(t("Close lot"), lotText(lot), { [t("Close lot")]: close });
}

export async function describeLot(lot) {
  const offered = await choices();
  if (!offered) return;
  const body = [field(t("Lot name"), "name", lot.name), detailFields(lot, offered.used)];
  const save = (fields) => {
    if (!fields.name.value.trim()) throw new Mistake(t("A lot needs a name."), fields.name);
    const changed = Object.entries(typedDetails(fields)).filter(([name, value]) => value !== lot[name]);
    return act({ do: "describelot", lot: lot.id, details: Object.fromEntries(changed) });
  };
  openForm(t("Edit lot"), body, { [t("Save")]: save });
}

// Asks for any lot but `except`, and hands it to `work`.
export function pickLot(title, text, verb, except, work) {
  let found = [], latest;
  const search = async (q) => {
    latest = q;
    const { rows } = await ask("lots", { q });
    if (q !== latest) return;
    found = rows.map(({ lot }) => lot).filter((lot) => lot.id !== except && !lot.merged_into);
    const option = (lot) => el("label", { class: "tick" }, el("input", { type: "radio", name: "lot", value: lot.id }), lotText(lot));
    $("found-lots")?.replaceChildren(...(found.length ? found.map(option) : [t("No lot was found.")]));
  };
  const body = [
    el("p", {}, text),
    field(t("Find a lot"), "q", "", { type: "search", oninput: ({ target }) => search(target.value) }),
    el("div", { id: "found-lots" }),
  ];
  const pick = (fields) => {
    const lot = found.find(({ id }) => [...fields].some((input) => input.checked && input.value === id));
    if (!lot) throw new Mistake(t("Choose a lot."));
    return work(lot);
  };
  if (openForm(title, body, { [verb]: pick })) search("");
}

export function mergeLot(lot) {
  const text = t("All fruit of {name} move to the lot that you choose. This cannot be undone.", lot);
  pickLot(t("Merge lot"), text, t("Merge"), lot.id, (into) => act({ do: "mergelot", lot: lot.id, into: into.id }).then(() => go(`lots/${into.number}`)));
}
