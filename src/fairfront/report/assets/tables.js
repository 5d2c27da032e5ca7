// The strongest model beside the chosen one.

const compared = ({ strongest, chosen }) => (chosen && chosen !== strongest ? [strongest, chosen] : [strongest]);
const role = (view, k) => (compared(view).length > 1 ? ["Before", "After"][k] : view.strongest.id);

function drawGroups(view) {
  const { run, strongest, chosen } = view;
  const models = compared(view);
  const who =
    models.length > 1
      ? `Before (hollow) is the strongest model, ${strongest.id}. After (filled) is the chosen one, ${chosen.id}.`
      : chosen
        ? `The chosen model, ${strongest.id}, is also the strongest.`
        : `No model is chosen, so this is the strongest, ${strongest.id}.`;
  show("versus", `${who} Figures are from the validation split, with 95% intervals.`);
  const cautions = chosen ? run.cautions[strongest.id][run.models.indexOf(chosen)] : [];
  show(
    "cautions",
    cautions.map((sentence) => html("p", { class: "caution" }, sentence)),
  );

  const panel = (gap, f) => {
    const span = (model, g) => {
      const [rate, margin] = [number(model.rates.validation[f][g]), number(model.margins[f][g])];
      return [Math.max(0, rate - margin), rate, Math.min(1, rate + margin)];
    };
    const place = scale(
      models.flatMap((model) => run.groups.flatMap((_, g) => span(model, g))),
      5,
      95,
    );
    const whisker = (g) => (model, k) => {
      if (!span(model, g).every(Number.isFinite)) return null;
      const [low, rate, high] = span(model, g).map((value) => `${place(value)}%`);
      const y = models.length > 1 ? 10 + 12 * k : 16;
      const kind = model === chosen ? "after" : "before";
      return svg(
        "g",
        { class: kind, color: colour(run) },
        line(low, y, high, y, ""),
        svg("circle", { cx: rate, cy: y, r: 3.5 }),
      );
    };
    const figure = (g) => (model) => {
      const [low, rate, high] = span(model, g);
      return [decimal(rate), Number.isFinite(low) && html("small", {}, `${decimal(low)}–${decimal(high)}`)];
    };
    const rows = run.groups.map((group, g) => [
      group,
      svg("svg", { class: "whiskers", "aria-hidden": true }, line("5%", 16, "95%", 16, "grid"), models.map(whisker(g))),
      ...models.map(figure(g)),
    ]);
    const ends = html(
      "span",
      { class: "ends" },
      [place.ticks[0], place.ticks.at(-1)].map((t) => html("span", {}, `${t}`)),
    );
    const gaps = models.map((model) => decimal(model.validation[gap.name])).join(" → ");
    const caption = [
      gap.meaning[0].toUpperCase() + gap.meaning.slice(1),
      html("small", {}, `${label(gap.name)}: ${gaps}`),
    ];
    return table(caption, ["Group", ends, ...models.map((_, k) => role(view, k))], rows);
  };
  show("groups", DATA.gaps.map(panel));
}

function drawSplits(view) {
  const models = compared(view);
  const header = () => models.flatMap((_, k) => PARTS.map((part) => [role(view, k), html("small", {}, part)]));
  const cells = (read) => models.flatMap((model) => PARTS.map((part) => decimal(read(model, part))));
  const names = DATA.figures.filter((name) => Object.hasOwn(models[0].validation, name));
  const caption = models.map((model) => `${model.id} flags scores above ${model.threshold.toFixed(4)}`).join("; ");
  show(
    "splits",
    table(
      caption,
      ["Figure", ...header()],
      names.map((name) => [label(name), ...cells((m, part) => m[part][name])]),
    ),
  );
  const rows = DATA.gaps.flatMap(({ figure }, f) =>
    view.run.groups.map((group, g) => [
      [group, html("small", {}, label(figure))],
      ...cells((m, part) => m.rates[part][f][g]),
    ]),
  );
  show("group-splits", table(caption, ["Group", ...header()], rows));
}

function drawModels({ run, part, qualified, chosen }) {
  if (!$("all").open) return;
  const rows = run.models.map((model) => [
    model.id,
    model === chosen ? "chosen" : qualified.has(model) ? "yes" : "no",
    ...DATA.figures.map((name) => decimal(model[part][name])),
  ]);
  show("models", table(`On the ${part} split`, ["Model", "Qualifies", ...DATA.figures], rows));
}
