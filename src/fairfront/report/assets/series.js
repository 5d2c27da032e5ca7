// Figures over time: one plot for each `Chart` of charts.py.

function drawSeries(node, { title, labels, series, unit, limit }) {
  const width = node.clientWidth;
  const [left, right, top, bottom] = [44, width - 8, 10, 190];
  const values = [limit, ...series.flatMap((s) => s.values)].filter(Number.isFinite);
  // One very wide interval must not flatten the lines, so it is cut at the top.
  const ends = series.flatMap((s) => s.intervals.flat()).filter((end) => end < 2 * Math.max(...values));
  const up = scale([unit === "plain" && Math.min(...values) > 0.5 ? 0.5 : 0, ...values, ...ends], bottom, top, 4);
  const across = (k) => left + ((k + 0.5) / labels.length) * (right - left);
  const longest = Math.max(...labels.map((label) => label.length));
  const stride = Math.ceil((labels.length * (6.5 * longest + 10)) / (right - left));
  const measured = series.filter((s) => !s.promised);
  const look = (s) => (s.promised ? [0, "promised"] : [measured.indexOf(s), colour(measured.indexOf(s))]);

  // A period without a figure breaks the line.
  const stretches = (known) =>
    labels.reduce((found, _, k) => {
      if (known(k)) k && known(k - 1) ? found.at(-1).push(k) : found.push([k]);
      return found;
    }, []);
  const band = (s) =>
    stretches((k) => s.intervals[k]?.every(Number.isFinite)).map((ks) => {
      const spread = (k) => (ks.length > 1 ? [across(k)] : [across(k) - 5, across(k) + 5]);
      const side = (end) => ks.flatMap((k) => spread(k).map((x) => [x, Math.max(top, up(s.intervals[k][end]))]));
      return svg("polygon", { points: [...side(0), ...side(1).reverse()].join(" "), class: `band ${look(s)[1]}` });
    });
  const trace = (s) =>
    stretches((k) => Number.isFinite(s.values[k])).map((ks) => {
      const [[shape, kind], at] = [look(s), (k) => [across(k), up(s.values[k])]];
      const tip = (k) => `${s.name}, ${labels[k]}: ${written(s.values[k], unit)}`;
      return [
        svg("polyline", { points: ks.map(at).join(" "), class: `path ${kind}` }),
        (ks.length === 1 || 12 * labels.length < width) && ks.map((k) => marker(shape, ...at(k), kind, tip(k))),
      ];
    });
  const marks = [
    up.ticks.map((t) => [
      line(left, up(t), right, up(t), t ? "grid" : "spine"),
      text(left - 8, up(t) + 4, "end", "", tick(t, unit)),
    ]),
    labels.map(
      (label, k) =>
        k % stride === 0 && across(k) + 3 * longest < width && text(across(k), bottom + 18, "middle", "", label),
    ),
    series.map(band),
    limit !== null && line(left, up(limit), right, up(limit), "limit"),
    series.map(trace),
  ];
  const keys = series.map((s) => key(marker(look(s)[0], 10, 10, look(s)[1]), s.name));
  if (limit !== null) keys.push(key(line(0, 10, 16, 10, "limit"), "limit"));
  show(node, keys.length > 1 && html("ul", { class: "legend" }, keys), chart(width, bottom + 24, title, marks));
}

function drawCharts() {
  for (const node of document.querySelectorAll("[data-chart]")) drawSeries(node, DATA[node.dataset.chart]);
}

drawCharts();
addEventListener("resize", drawCharts);
