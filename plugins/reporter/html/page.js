// Shows the samples side by side. Their text enters the page only as text nodes.
//
// The data is a list of groups: {name, conditions}.
// A condition is {name, lambda, baseline (a place in its group), finished, seed, samples}.
// A classifier's sample is {id, words, marks, attention, label, prediction, probability,
// explainers}, with a shading for each head in `attention`, and [label, shading] pairs in
// `explainers`. A generator's is {id, words, marks, attention, target}, with a shading for each
// target word. `marks` has lists of places in `words`: one list, or one for each target word.
// A shading is [each word's share in thousandths, the marked words' share of 1], or null.
"use strict";

const FIRST_SENTENCES = 3;
const FIRST_MAPS = 2;
// Those that the penalty fools least. Leaving out one of several like words shows mostly noise.
const TRUSTED_EXPLAINERS = ["integrated-gradients", "leave-one-out"];

const byId = (id) => document.getElementById(id);
const groups = JSON.parse(byId("samples").textContent);
const everyCondition = groups.flatMap(({ conditions }) => conditions);
const isPenalised = everyCondition.some(({ lambda }) => lambda > 0);
const isAlone = everyCondition.length === 1;
const chosen = new Map(); // a chooser's id, to the text that the reader picked
let showsAll = false;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const absent = (text) => element("p", { className: "absent" }, text);
const mean = (numbers) => numbers.reduce((sum, each) => sum + each, 0) / numbers.length;

// No share but 0 is shown as 0.
function percent(share) {
  const value = 100 * share;
  if (value > 0 && value < 0.001) return "<0.001%";
  return `${value > 0 && value < 10 ? value.toPrecision(2) : value.toFixed(0)}%`;
}

// ---- Shading ----

// One scale serves every pane. The root keeps small shares visible.
function shade(target, thousandths, isMarked) {
  const size = Math.abs(thousandths);
  target.style.setProperty("--strength", Math.sqrt(size / 1000).toFixed(2));
  target.classList.toggle("against", thousandths <= -10);
  if (thousandths < 0) target.style.setProperty("--hue", "var(--against)");
  target.classList.toggle("marked", isMarked);
  target.title = size > 0 ? `${thousandths / 10}%` : "<0.1%";
  return target;
}

const word = (text, thousandths, isMarked = false) =>
  shade(element("span", { className: "word" }, text), thousandths, isMarked);

function meanShading(shadings) {
  if (shadings.length === 0 || shadings.includes(null)) return null;
  const shares = shadings[0][0].map((_, i) => Math.round(mean(shadings.map(([row]) => row[i]))));
  return [shares, mean(shadings.map(([, marked]) => marked))];
}

function outcome(sample, markedShare, ...rest) {
  const share = sample.marks.some((places) => places.length > 0)
    ? [element("b", {}, percent(markedShare)), " on marked words"]
    : ["No marked words"];
  return element("p", { className: "outcome" }, ...share, ...rest);
}

function predictionOf({ label, prediction, probability }) {
  const sure = probability === null ? "" : ` (${percent(probability)})`;
  const isRegression = probability === null && prediction !== "" && !isNaN(prediction);
  const isWrong = !isRegression && label !== "" && label !== prediction;
  return [" · ", isWrong ? element("b", {}, "wrongly ") : "", `answers ${prediction}${sure}`];
}

function sentence(sample, shading, ...remarks) {
  if (!shading) return [absent("No scores for this example.")];
  const [shares, markedShare] = shading;
  const marks = new Set(sample.marks[0]);
  const words = sample.words.flatMap((text, i) => [word(text, shares[i], marks.has(i)), " "]);
  return [
    element("p", { className: "sentence", dir: "auto" }, ...words),
    outcome(sample, markedShare, ...remarks),
  ];
}

function heatRow(sample, text, row) {
  const marks = new Set(sample.marks[row]);
  const shares = sample.attention[row]?.[0];
  const cells = sample.words.map((source, i) => {
    const cell = shade(element("td", {}), shares?.[i] ?? 0, marks.has(i));
    cell.title = `${text} ← ${source}: ${cell.title}`;
    return cell;
  });
  return element("tr", {}, element("th", { scope: "row" }, text), ...cells);
}

function heatMap(sample) {
  const rows = sample.attention.filter(Boolean);
  if (rows.length === 0) return [absent("This model has no attention.")];
  const heading = (text) => element("th", { scope: "col" }, element("span", {}, text));
  const corner = element("td", {}, "input →\noutput ↓");
  const map = element("table", { className: "map" },
    element("thead", {}, element("tr", {}, corner, ...sample.words.map(heading))),
    element("tbody", {}, ...sample.target.map((text, row) => heatRow(sample, text, row))));
  map.style.setProperty("--side", `${Math.max(0.8, Math.min(1.4, 26 / sample.words.length))}rem`);
  return [
    element("div", { className: "scroll", tabIndex: 0, role: "region", ariaLabel: "Heat map" }, map),
    outcome(sample, mean(rows.map(([, marked]) => marked))),
  ];
}

// ---- Columns: each has a title, a condition, and a way to draw one of its samples ----

function attentionColumn(condition, head) {
  const draw = (sample) => {
    if (sample.target) return heatMap(sample);
    const shading = head < 0 ? meanShading(sample.attention) : sample.attention[head];
    return sentence(sample, shading, ...predictionOf(sample));
  };
  return { title: head < 0 ? "Attention" : `Attention of head ${head + 1}`, condition, draw };
}

function explainerColumn(condition, label) {
  const draw = (sample) => sentence(sample, new Map(sample.explainers).get(label));
  return { title: `Explainer: ${label}`, condition, draw };
}

function titleOf({ title, condition: { name, lambda, seed } }) {
  const details = isAlone ? [] : [name];
  if (isPenalised && !name.endsWith(`lambda = ${lambda}`)) details.push(`λ = ${lambda}`);
  if (seed) details.push(`seed ${seed}`);
  return element("h3", {}, `${title} `, element("small", {}, details.join(" · ")));
}

// Samples are paired by id. A run lists them in one order, which settles repeated ids.
function pane(column, { id }, place) {
  const { samples, finished } = column.condition;
  const sample = samples[place]?.id === id ? samples[place] : samples.find((each) => each.id === id);
  const reason = finished ? "This run saved no such sample." : "No run of this condition finished.";
  const content = sample ? column.draw(sample) : [absent(reason)];
  return element("div", { className: "pane" }, titleOf(column), ...content);
}

function example(columns, sample, place) {
  const label = sample.label ? `, labelled ${sample.label}` : "";
  return element("div", { className: "example" },
    element("p", {}, element("small", {}, `Example ${sample.id}${label}`)),
    element("div", { className: "panes" }, ...columns.map((each) => pane(each, sample, place))));
}

// ---- Choosers ----

// Offers `texts`, and gives the place of the reader's pick, or else `usual`.
function choose(id, texts, usual) {
  const select = byId(id);
  const picked = texts.indexOf(chosen.get(id));
  const place = picked >= 0 ? picked : Math.max(usual, 0);
  select.replaceChildren(...texts.map((text) => new Option(text, text)));
  select.selectedIndex = place;
  select.parentElement.hidden = texts.length < 2;
  return place;
}

const hasSamples = (condition) => condition.samples.length > 0;
const namesOf = (list) => list.map(({ name }) => name);

function chooseCondition() {
  const firstSampled = groups.findIndex(({ conditions }) => conditions.some(hasSamples));
  const { conditions } = groups[choose("group", namesOf(groups), firstSampled)];
  const strongest = conditions.filter(hasSamples).sort((a, b) => b.lambda - a.lambda)[0];
  const shown = conditions[choose("condition", namesOf(conditions), conditions.indexOf(strongest))];
  return [conditions[shown.baseline], shown];
}

// -1 stands for the mean.
function chooseHead(sample) {
  const heads = !sample || sample.target || sample.attention.length < 2 ? [] : sample.attention;
  return choose("head", [`mean of ${heads.length}`, ...heads.map((_, i) => `${i + 1}`)], 0) - 1;
}

function chooseExplainer(sample) {
  const labels = (sample?.explainers ?? []).map(([label]) => label);
  const trusted = TRUSTED_EXPLAINERS.find((label) => labels.includes(label));
  return labels[choose("explainer", labels, labels.indexOf(trusted))];
}

// ---- The whole ----

function showKey() {
  const steps = [10, 100, 500, 1000].map((thousandths) => word(`${thousandths / 10}%`, thousandths));
  const against = byId("comparison").querySelector(".against") ? [word("counts against", -200)] : [];
  byId("key").replaceChildren(word("marked", 0, true), ...steps, ...against);
}

function show() {
  const [baseline, shown] = chooseCondition();
  const samples = hasSamples(shown) ? shown.samples : baseline.samples;
  const head = chooseHead(samples[0]);
  const explainer = chooseExplainer(shown.samples[0]);
  const columns = [...new Set([baseline, shown])].map((each) => attentionColumn(each, head));
  if (explainer !== undefined) columns.push(explainerColumn(shown, explainer));

  const hasMaps = Boolean(samples[0]?.target);
  const few = hasMaps ? FIRST_MAPS : FIRST_SENTENCES;
  const examples = (showsAll ? samples : samples.slice(0, few)).map((each, place) =>
    example(columns, each, place));
  byId("comparison").replaceChildren(
    element("div", { className: "panes titles" }, ...columns.map(titleOf)),
    ...(examples.length > 0 ? examples : [absent("No run of this condition saved any samples.")]));

  showKey();
  byId("map-guide").hidden = !hasMaps;
  byId("sentence-guide").hidden = hasMaps;
  byId("more").hidden = samples.length <= few;
  byId("more").textContent = showsAll ? "Show fewer" : `Show all ${samples.length} examples`;
  byId("more").ariaExpanded = showsAll;
}

byId("viewer").addEventListener("change", ({ target }) => {
  chosen.set(target.id, target.value);
  show();
});
byId("more").addEventListener("click", () => {
  showsAll = !showsAll;
  show();
  if (!showsAll) byId("more").scrollIntoView({ block: "nearest" });
});
byId("plain-samples").remove();
byId("viewer").hidden = false;
show();
