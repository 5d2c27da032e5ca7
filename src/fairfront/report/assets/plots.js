// The front, for one pair of figures and for all the objectives.

const SHAPES = [
  "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
  "m-3.5-3.5h7v7h-7z",
  "m0-4.5l4.5 8h-9z",
  "m0-5l5 5l-5 5l-5-5z",
  "m0 4.5l4.5-8h-9z",
];

const line = (x1, y1, x2, y2, kind) => svg("line", { x1, y1, x2, y2, class: kind });
const text = (x, y, anchor, kind, ...words) => svg("text", { x, y, "text-anchor": anchor, class: kind }, words);
const chart = (width, height, name, ...marks) => svg("svg", { width, height, role: "img", "aria-label": name }, marks);
const ring = (cx, cy, kind) => svg("circle", { cx, cy, r: 8, class: `ring ${kind}` });
const clipped = (name, most) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);

function marker(run, x, y, kind, ...children) {
  const d = `M${x} ${y}${SHAPES[DATA.runs.indexOf(run) % SHAPES.length]}`;
  return svg("path", { d, color: colour(run), class: `point ${kind}` }, children);
}

const standing = (view, run, model) => (run !== view.run ? "other" : view.qualified.has(model) ? "in" : "out");
const inLayers = (view) => [...DATA.runs.filter((run) => run !== view.run), view.run];
const everyValue = (part, name) => DATA.runs.flatMap((run) => run.models.map((model) => model[part][name]));

function drawLegend({ run }) {
  const key = (mark, name) => html("li", {}, svg("svg", { width: 20, height: 20, "aria-hidden": true }, mark), name);
  show(
    "legend",
    DATA.runs.filter((other) => other !== run).map((other) => key(marker(other, 10, 10, "other"), other.name)),
    key(marker(run, 10, 10, "in"), DATA.runs.length > 1 ? `${run.name}: qualifies` : "qualifies"),
    key(marker(run, 10, 10, "out"), "does not"),
    key(ring(10, 10, "chosen"), "chosen"),
    key(ring(10, 10, "strongest"), "strongest"),
  );
}

// Judged on validation whichever split is drawn, so that test labels cannot flatter the line.
function edge(models, x, y) {
  const cost = (model, name) => (rises(name) ? -1 : 1) * number(model.validation[name]);
  const order = models.filter((model) => Number.isFinite(cost(model, x) + cost(model, y)));
  const kept = [];
  for (const model of order.sort((a, b) => cost(a, x) - cost(b, x) || cost(a, y) - cost(b, y))) {
    if (!kept.length || cost(model, y) < cost(kept.at(-1), y)) kept.push(model);
  }
  return kept;
}

function drawScatter(view) {
  const { x, y, part, limits } = view;
  const drawn = (model) => model && Number.isFinite(model[part][x]) && Number.isFinite(model[part][y]);
  if (!DATA.runs.some((run) => run.models.some(drawn))) {
    return show("scatter", html("p", { class: "caution" }, `No model has both ${x} and ${y} on the ${part} split.`));
  }
  const width = $("scatter").clientWidth;
  const height = Math.min(400, Math.max(300, width * 0.6));
  const [left, right, top, bottom] = [46, width - 16, 32, height - 44];
  const across = scale([...everyValue(part, x), limits.get(x)], left, right, width < 500 ? 5 : 8);
  const up = scale([...everyValue(part, y), limits.get(y)], bottom, top, 7);
  const at = (model) => [across(model[part][x]), up(model[part][y])];
  const title = (name) => `${clipped(label(name), 34)}, ${rises(name) ? "higher" : "lower"} is better`;

  const layer = (run) => {
    const points = edge(run.models, x, y)
      .filter(drawn)
      .map(at)
      .sort((a, b) => a[0] - b[0]);
    const tip = (m) =>
      svg("title", {}, `${run.name} ${m.id}\n${y} ${decimal(m[part][y])}\n${x} ${decimal(m[part][x])}`);
    return [
      svg("polyline", { points: points.join(" "), color: colour(run), class: "edge" }),
      run.models.filter(drawn).map((model) => marker(run, ...at(model), standing(view, run, model), tip(model))),
    ];
  };
  const callout = (model, kind) => {
    if (!drawn(model)) return null;
    const [px, py] = at(model);
    return [ring(px, py, kind), text(Math.min(px, right - 8), py - 13, "middle", "name", model.id)];
  };
  const marks = [
    across.ticks.map((t) => [
      line(across(t), top, across(t), bottom, "grid"),
      text(across(t), bottom + 17, "middle", "", `${t}`),
    ]),
    up.ticks.map((t) => [line(left, up(t), right, up(t), "grid"), text(left - 8, up(t) + 4, "end", "", `${t}`)]),
    text(0, 13, "start", "axis", title(y)),
    text(right, height - 6, "end", "axis", title(x)),
    limits.has(x) && [
      line(across(limits.get(x)), top, across(limits.get(x)), bottom, "limit"),
      text(across(limits.get(x)) - 4, bottom - 6, "end", "", "limit"),
    ],
    limits.has(y) && [
      line(left, up(limits.get(y)), right, up(limits.get(y)), "limit"),
      text(right - 4, up(limits.get(y)) - 5, "end", "", "limit"),
    ],
    inLayers(view).map(layer),
    view.strongest !== view.chosen && callout(view.strongest, "strongest"),
    callout(view.chosen, "chosen"),
  ];
  show("scatter", chart(width, height, `${label(y)} against ${label(x)} on the ${part} split`, marks));
}

function drawParallel(view) {
  const { part } = view;
  const wanted =
    DATA.objectives.length > 1 ? DATA.objectives : ["recall", ...DATA.objectives, ...DATA.gaps.map((g) => g.name)];
  const names = [...new Set(wanted)].filter((name) => everyValue(part, name).some(Number.isFinite));
  if (names.length < 2)
    return show("parallel", html("p", { class: "caution" }, `Too few are defined on the ${part} split.`));
  const width = Math.max($("parallel").clientWidth, 56 * names.length);
  const [top, bottom, side] = [42, 230, width < 500 ? 24 : 46];
  const room = (width - 2 * side) / (names.length - 1);
  const axes = names.map((name, k) => {
    const place = scale(everyValue(part, name), ...(rises(name) ? [bottom, top] : [top, bottom]), 10);
    return { name, x: side + k * room, place };
  });
  const trace = (run, model, kind) => {
    const known = axes.map(({ name }) => Number.isFinite(model[part][name]));
    const d = axes.map(({ name, x, place }, k) =>
      known[k] ? `${known[k - 1] ? "L" : "M"}${x} ${place(model[part][name])}` : "",
    );
    return svg(
      "path",
      { d: d.join(""), color: colour(run), class: `trace ${kind}` },
      svg("title", {}, `${run.name} ${model.id}`),
    );
  };
  const axis = ({ name, x, place }) => [
    line(x, top, x, bottom, "spine"),
    text(x, 14, "middle", "axis", clipped(name, Math.floor(side / 4) + 1), svg("title", {}, label(name))),
    [place.ticks[0], place.ticks.at(-1)].map((t) =>
      text(x, place(t) < bottom - 1 ? top - 8 : bottom + 16, "middle", "", `${t}`),
    ),
  ];
  const marks = [
    inLayers(view).map((run) => run.models.map((model) => trace(run, model, standing(view, run, model)))),
    axes.map(axis),
    trace(view.run, view.strongest, "strongest"),
    view.chosen && trace(view.run, view.chosen, "chosen"),
  ];
  show("parallel", chart(width, bottom + 24, `Every model on ${names.join(", ")}, on the ${part} split`, marks));
}
