// What every page shares. Each string enters as a text node or an attribute's value, so users' text is never markup.

const $ = (id) => document.getElementById(id);
const DATA = JSON.parse($("data").textContent);

// JSON has no NaN, and null would count as 0.
const number = (value) => value ?? NaN;

// `written` of words.py.
function written(value, unit) {
  if (!Number.isFinite(value)) return "n/a";
  if (unit === "plain") return value.toFixed(3);
  return (100 * value).toFixed(1) + (unit === "points" ? " points" : "%");
}

const tick = (value, unit) =>
  unit === "plain" ? `${value}` : `${Number((100 * value).toPrecision(10))}${unit === "points" ? "" : "%"}`;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value !== false) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(node, ...children) {
  node.replaceChildren();
  fill(node, {}, children);
}

const SHAPES = [
  "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
  "m-3-3h6v6h-6z",
  "m0-4l4 7h-8z",
  "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
  "m0 4l4-7h-8z",
];
const colour = (k) => `c${k % 6}`;
const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const text = (x, y, anchor, kind, ...words) => svg("text", { x, y, "text-anchor": anchor, class: kind }, words);
const marker = (k, x, y, kind, tip) =>
  svg("path", { d: `M${x} ${y}${SHAPES[k % SHAPES.length]}`, class: `point ${kind}` }, tip && svg("title", {}, tip));
const key = (mark, name) => html("li", {}, svg("svg", { width: 20, height: 20, "aria-hidden": true }, mark), name);

// It is drawn for the screen's width, and scales to fit paper.
const chart = (width, height, name, ...marks) =>
  svg("svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name }, marks);

// A linear map from round numbers that enclose the values, with its ticks.
function scale(values, from, to, count = 5) {
  const known = values.filter(Number.isFinite);
  let [low, high] = known.length ? [Infinity, -Infinity] : [0, 1];
  for (const value of known) [low, high] = [Math.min(low, value), Math.max(high, value)];
  if (high - low < 1e-9) [low, high] = [low < 0 ? low - 0.01 : Math.max(0, low - 0.01), high + 0.01];
  const power = 10 ** Math.floor(Math.log10((high - low) / count));
  const step = power * [1, 2, 5, 10].find((k) => k * power * count * 1.0001 >= high - low);
  const [first, last] = [Math.floor(low / step + 1e-9), Math.ceil(high / step - 1e-9)];
  const place = (value) => from + ((value / step - first) / (last - first)) * (to - from);
  place.ticks = Array.from({ length: last - first + 1 }, (_, k) => Number(((first + k) * step).toPrecision(10)));
  return place;
}

// Paper cannot unfold anything.
let folded = [];
addEventListener("beforeprint", () => {
  folded = [...document.querySelectorAll("details:not([open], .screen)")];
  for (const node of folded) node.open = true;
});
addEventListener("afterprint", () => {
  for (const node of folded) node.open = false;
});
