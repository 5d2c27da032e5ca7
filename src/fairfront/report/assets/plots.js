// The front, for one pair of figures and for all the objectives.

const ring = (cx, cy, kind) => svg("circle", { cx, cy, r: 8, class: `ring ${kind}` });
const clipped = (name, most) => (name.length > most ? `${name.slice(0, most - 1)}…` : name);
const standing = (view, run, model) =>
  `${colour(RUNS.indexOf(run))} ${run !== view.run ? "other" : view.qualified.has(model) ? "in" : "out"}`;
const inLayers = (view) => [...RUNS.filter((run) => run !== view.run), view.run];

function drawLegend({ run }) {
  const mark = (of, kind) => marker(RUNS.indexOf(of), 10, 10, `${colour(RUNS.indexOf(of))} ${kind}`);
  show(
    $("legend"),
    RUNS.filter((other) => other !== run).map((other) => key(mark(other, "other"), other.name)),
    key(mark(run, "in"), RUNS.length > 1 ? `${run.name}: qualifies` : "qualifies"),
    key(mark(run, "out"), "does not"),
    key(ring(10, 10, "chosen"), "chosen"),
    key(ring(10, 10, "before"), run.today ? "today" : "strongest"),
  );
}

// Judged on validation whichever rows are drawn, so that test labels cannot flatter the line.
function edge(models, x, y) {
  const cost = (model, name) => (MEASURES.get(name).sign || 1) * number(model.validation[name]);
  const order = models.filter((model) => Number.isFinite(cost(model, x) + cost(model, y)));
  const kept = [];
  for (const model of order.sort((a, b) => cost(a, x) - cost(b, x) || cost(a, y) - cost(b, y))) {
    if (!kept.length || cost(model, y) < cost(kept.at(-1), y)) kept.push(model);
  }
  return kept;
}

function drawScatter(view) {
  const { x, y, part, limits, run } = view;
  const drawn = (model) => model && Number.isFinite(model[part][x]) && Number.isFinite(model[part][y]);
  if (!RUNS.some(({ models }) => models.some(drawn))) {
    return show($("scatter"), html("p", { class: "caution" }, `No model has both ${x} and ${y} on the ${part} rows.`));
  }
  const width = $("scatter").clientWidth;
  const height = Math.min(360, Math.max(280, width * 0.55));
  const [left, right, top, bottom] = [44, width - 14, 38, height - 42];
  const reach = (name) => [...everyValue(part, name), run.today?.[part][name], limits.get(name)];
  const [across, up] = [scale(reach(x), left, right, width < 500 ? 5 : 8), scale(reach(y), bottom, top, 6)];
  const at = (model) => [across(model[part][x]), up(model[part][y])];
  const title = (name) => {
    const { label, title: words, unit, sign } = MEASURES.get(name);
    const better = sign && width > 480 ? `; ${sign < 0 ? "higher" : "lower"} is better` : "";
    return `${clipped(width > 480 ? label : words, Math.floor(width / 7) - 8)}${unit === "points" ? ", in points" : ""}${better}`;
  };

  const layer = (of) => {
    const points = edge(of.models, x, y).filter(drawn).map(at);
    const point = (model) => {
      const tip = [
        `${of.name} ${model.id}`,
        ...[y, x].map((name) => `${phrase(name)}: ${amount(model[part][name], name)}`),
      ];
      const mark = marker(RUNS.indexOf(of), ...at(model), standing(view, of, model), tip.join("\n"));
      return fill(mark, { "data-model": of === run && model.id }, []);
    };
    const joined = points.sort((a, b) => a[0] - b[0]).join(" ");
    return [
      svg("polyline", { points: joined, class: `path edge ${colour(RUNS.indexOf(of))}` }),
      of.models.filter(drawn).map(point),
    ];
  };
  const callout = (model, kind) => {
    if (!drawn(model)) return null;
    const [px, py] = at(model);
    return [ring(px, py, kind), text(Math.min(px, right - 8), py - 13, "middle", "name", nameOf(run, model))];
  };
  const [unitX, unitY] = [x, y].map((name) => MEASURES.get(name).unit);
  const marks = [
    across.ticks.map((t) => [
      line(across(t), top, across(t), bottom, "grid"),
      text(across(t), bottom + 17, "middle", "", tick(t, unitX)),
    ]),
    up.ticks.map((t) => [
      line(left, up(t), right, up(t), "grid"),
      text(left - 8, up(t) + 4, "end", "", tick(t, unitY)),
    ]),
    text(0, 15, "start", "axis", title(y)),
    text(right, height - 5, "end", "axis", title(x)),
    limits.has(x) && [
      line(across(limits.get(x)), top, across(limits.get(x)), bottom, "limit"),
      text(across(limits.get(x)), top - 5, "middle", "", "limit"),
    ],
    limits.has(y) && [
      line(left, up(limits.get(y)), right, up(limits.get(y)), "limit"),
      text(right - 4, up(limits.get(y)) - 5, "end", "", "limit"),
    ],
    inLayers(view).map(layer),
    run.before !== view.shown || !view.chosen ? callout(run.before, "before") : null,
    (view.chosen ?? view.picked) && callout(view.shown, "chosen"),
  ];
  show($("scatter"), chart(width, height, `The ${phrase(y)} against the ${phrase(x)}, on the ${part} rows`, marks));
}

function drawParallel(view) {
  const { part } = view;
  const wanted = AXES.length > 1 ? AXES : ["recall", ...AXES, ...FIGURES.filter((name) => MEASURES.get(name).gap)];
  const names = [...new Set(wanted)].filter((name) => everyValue(part, name).some(Number.isFinite));
  if (names.length < 2)
    return show($("parallel"), html("p", { class: "caution" }, `Too few are defined on the ${part} rows.`));
  const width = $("all").clientWidth;
  const [top, bottom, room] = [42, 230, width / names.length];
  const axes = names.map((name, k) => {
    const place = scale(everyValue(part, name), ...(MEASURES.get(name).sign < 0 ? [bottom, top] : [top, bottom]), 10);
    return { name, x: (k + 0.5) * room, place };
  });
  const trace = (model, kind) => {
    const known = axes.map(({ name }) => Number.isFinite(model[part][name]));
    const d = axes.map(({ name, x, place }, k) =>
      known[k] ? `${known[k - 1] ? "L" : "M"}${x} ${place(model[part][name])}` : "",
    );
    return svg("path", { d: d.join(""), class: `trace ${kind}` }, svg("title", {}, model.id));
  };
  const axis = ({ name, x, place }) => [
    line(x, top, x, bottom, "spine"),
    text(x, 14, "middle", "axis", clipped(name, Math.floor(room / 7)), svg("title", {}, phrase(name))),
    [place.ticks[0], place.ticks.at(-1)].map((t) =>
      text(x, place(t) < bottom - 1 ? top - 8 : bottom + 16, "middle", "", `${t}`),
    ),
  ];
  const marks = [
    inLayers(view).map((run) => run.models.map((model) => trace(model, standing(view, run, model)))),
    axes.map(axis),
    view.chosen && trace(view.chosen, "chosen"),
  ];
  show($("parallel"), chart(width, bottom + 24, `Every model on ${names.join(", ")}, on the ${part} rows`, marks));
}
