// The model that the page describes, beside the one that it is set against.

const compared = ({ run, shown }) => (shown === run.before ? [shown] : [run.before, shown]);
const small = (...words) => html("small", {}, words);
const heading = (view, model) => [nameOf(view.run, model), small(roleOf(view, model))];

function table(caption, header, rows) {
  const row = ([first, ...rest]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, first),
      rest.map((cell) => html("td", {}, cell)),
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
  const name = whole.caption.firstChild.textContent;
  return html(
    "div",
    { class: rows.length > 16 ? "scroll tall" : "scroll", tabindex: 0, role: "group", "aria-label": name },
    whole,
  );
}

function drawLedger(view) {
  const models = compared(view);
  const cell = (words) => words.split("\n").map((line, k) => (k ? small(line) : line));
  const rows = view.run.ledger.map((name, k) => [name, ...models.map((model) => cell(model.ledger[k]))]);
  const caption = [`In every ${view.run.scope}`, view.shown.ranges && small("Beneath each count is its 95% range")];
  show($("ledger"), table(caption, ["Outcome", ...models.map((model) => heading(view, model))], rows));
}

const groupName = ({ name, factor }) => (factor === null ? name : [name, small(`all, by ${factor}`)]);

function drawGroups(view) {
  const { run, shown } = view;
  const models = compared(view);
  const drawn = (how) => models.length > 1 && html("span", {}, ` (${how})`);
  const who = [models.length > 1 && [nameOf(run, run.before), drawn("hollow"), " beside "], nameOf(run, shown)];
  show($("versus"), who, drawn("filled"), `, on validation${shown.ranges ? ", with 95% intervals" : ""}.`);

  const panel = (figure, f) => {
    const span = (model, g) => {
      const [low, high] = model.ranges?.[f][g] ?? [];
      return [low, model.rates.validation[f][g], high].map(number);
    };
    const place = scale(
      models.flatMap((model) => run.groups.flatMap((_, g) => span(model, g))),
      5,
      95,
    );
    const whisker = (g) => (model, k) => {
      const [low, rate, high] = span(model, g).map(place);
      const y = models.length > 1 ? 10 + 12 * k : 16;
      return svg(
        "g",
        { class: model === shown ? `after ${colour(RUNS.indexOf(run))}` : "earlier" },
        Number.isFinite(low + high) && line(`${low}%`, y, `${high}%`, y, ""),
        Number.isFinite(rate) && svg("circle", { cx: `${rate}%`, cy: y, r: 3.5 }),
      );
    };
    const { label, unit, sign } = MEASURES.get(figure);
    const cell = (g) => (model) => {
      const [low, rate, high] = span(model, g).map((value) => written(value, unit));
      return [rate, low !== "n/a" && small(`${low.replace("%", "")}–${high}`)];
    };
    // Being flagged is what harms a group, whether or not it is deserved.
    const harm = run.groups.map(({ factor }, g) => (factor === null ? (sign || 1) * span(shown, g)[1] : NaN));
    const known = harm.filter(Number.isFinite);
    const worst = new Set(known).size > 1 ? harm.indexOf(Math.max(...known)) : -1;
    const rows = run.groups.map((group, g) => [
      [groupName(group), g === worst && html("small", { class: "bad worst" }, "worst off")],
      svg("svg", { class: "whiskers", "aria-hidden": true }, line("5%", 16, "95%", 16, "grid"), models.map(whisker(g))),
      ...models.map(cell(g)),
    ]);
    // In a long list, the group that matters most must not be out of sight.
    if (rows.length > 8 && worst > 0) rows.unshift(...rows.splice(worst, 1));
    const ends = html(
      "span",
      { class: "ends" },
      [place.ticks[0], place.ticks.at(-1)].map((t) => html("span", {}, tick(t, unit))),
    );
    const gaps = run.figures
      .map((name) => MEASURES.get(name))
      .filter((measure) => measure.gap && measure.figure === figure);
    const change = (gap) =>
      small(`${gap.label}: ${models.map((model) => amount(model.validation[gap.name], gap.name)).join(" → ")}`);
    return table([label, gaps.map(change)], ["Group", ends, ...models.map((model) => nameOf(run, model))], rows);
  };
  show($("groups"), DATA.by_group.map(panel));
}

function drawSplits(view) {
  const { run, shown } = view;
  const models = compared(view).reverse();
  const parts = PARTS.filter((part) => Object.values(shown[part]).some(Number.isFinite));
  const roles = { validation: run.certifies ? "Promise" : "Labelled", test: "Check" };
  const header = () =>
    models.flatMap((model) => parts.map((part) => [model === shown ? roles[part] : nameOf(run, model), small(part)]));
  const cells = (name, read) => models.flatMap((model) => parts.map((part) => amount(read(model, part), name)));
  const worst = (name) => {
    const bound = run.tables.sure.get(name)?.bound[run.models.indexOf(shown)];
    return Number.isFinite(bound) && run.certifies ? amount(bound, name) : "";
  };
  const withBound = ([first, ...rest], bound) => [first, bound, ...rest];
  const rows = run.figures.map((name) => [
    MEASURES.get(name).label,
    ...withBound(
      cells(name, (model, part) => model[part][name]),
      worst(name),
    ),
  ]);
  const caption =
    shown === run.today ? "Today's detector" : `${shown.id}, which flags scores above ${shown.threshold.toFixed(4)}`;
  show($("splits"), table(caption, ["Figure", ...withBound(header(), ["At worst", small("95% sure")])], rows));
  const own = DATA.by_group.flatMap((figure, f) =>
    run.groups.map((group, g) => [
      [groupName(group), small(MEASURES.get(figure).label)],
      ...cells(figure, (model, part) => model.rates[part][f]?.[g]),
    ]),
  );
  show($("group-splits"), table(caption, ["Group", ...header()], own));
}

// Built again only when its figures change, so that the keyboard keeps its place.
function drawModels({ run, part, qualified, chosen, shown }) {
  const version = `${RUNS.indexOf(run)} ${part}`;
  if ($("models").dataset.version !== version) {
    const names = [
      ...new Set(["recall", "precision", "auroc", ...AXES, ...FIGURES.filter((n) => MEASURES.get(n).gap)]),
    ];
    const rows = run.models.map((model) => [
      html(
        "label",
        {},
        html("input", { type: "radio", name: "model", value: model.id, autocomplete: "off" }),
        model.id,
      ),
      "",
      ...names.map((name) => written(model[part][name], "plain")),
    ]);
    const titles = names.map((name) => [
      MEASURES.get(name).title,
      MEASURES.get(name).title.toLowerCase() !== name.toLowerCase() && small(name),
    ]);
    show(
      $("models"),
      table(`On the ${part} rows, as fractions like the limits`, ["Model", "Qualifies", ...titles], rows),
    );
    $("models").dataset.version = version;
  }
  run.models.forEach((model, i) => {
    const row = $("models").querySelector("tbody").rows[i];
    row.dataset.model = model.id;
    row.className = model === chosen ? "taken" : "";
    row.cells[1].textContent = model === chosen ? "chosen" : qualified.has(model) ? "yes" : "no";
    row.querySelector("input").checked = model === shown;
  });
}
