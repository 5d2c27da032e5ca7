// Every string enters the page as a text node or an attribute's value, so users' text is never parsed as markup.

const $ = (id) => document.getElementById(id);
const DATA = JSON.parse($("data").textContent);
const TITLES = new Map(DATA.titles);
const PARTS = ["validation", "test"];

const label = (name) => (TITLES.has(name) ? `${TITLES.get(name)} (${name})` : name);
const decimal = (value) => (Number.isFinite(value) ? value.toFixed(3) : "n/a");
const rises = (name) => DATA.qualities.includes(name) || name === "di_ratio";
const colour = (run) => DATA.colours[DATA.runs.indexOf(run) % DATA.colours.length];

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(id, ...children) {
  $(id).replaceChildren();
  fill($(id), {}, children);
}

function options(select, values, name = (value) => value) {
  select.replaceChildren(...values.map((value) => html("option", { value }, name(value))));
}

function table(caption, header, rows) {
  const row = ([first, ...rest]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, first),
      rest.map((c) => html("td", {}, c)),
    );
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      header.map((cell) => html("th", {}, cell)),
    ),
  );
  const whole = html("table", {}, html("caption", {}, caption), head, html("tbody", {}, rows.map(row)));
  return html("div", { class: rows.length > 14 ? "scroll tall" : "scroll", tabindex: 0 }, whole);
}

// A linear map from round numbers that enclose the values, with its ticks.
function scale(values, from, to, count = 5) {
  const known = values.filter(Number.isFinite);
  let [low, high] = known.length ? [Infinity, -Infinity] : [0, 1];
  for (const value of known) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (high - low < 1e-9) [low, high] = [low < 0 ? low - 0.01 : Math.max(0, low - 0.01), high + 0.01];
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((k) => k * power * count * 1.0001 >= high - low);
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  const place = (value) => from + ((value / step - first) / (last - first)) * (to - from);
  place.ticks = Array.from({ length: last - first + 1 }, (_, k) => Number(((first + k) * step).toPrecision(10)));
  return place;
}
