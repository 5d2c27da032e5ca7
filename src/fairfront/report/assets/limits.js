// The controls for limits. Each has the same place in every report, and those of a run's own measures come last.

const PLACES = {
  limits: ["efpr", "efnr", "di", "recall"],
  "more-limits": ["xndcg", "di_ratio", "group_recall", "precision", "fpr", "accuracy", "f1"],
};
const CONTROLS = new Map();

function control(name) {
  const { title, sign, share, meaning } = MEASURES.get(name);
  const bounds = RUNS.flatMap((run) => run.tables.sure.get(name)?.bound ?? []).filter(Number.isFinite);
  const { ticks } = scale([0, ...bounds, share && sign > 0 ? 0.1 : NaN], 0, 1);
  const step = share ? 0.005 : Number(((ticks[1] - ticks[0]) / 10).toPrecision(3));
  // A limit that is switched on starts where it rules nothing out.
  const loosest = bounds.length ? sign * Math.ceil(Math.max(...bounds.map((bound) => (sign * bound) / step))) * step : 0;
  const relation = `at ${sign > 0 ? "most" : "least"}`;
  const shared = { step, "aria-label": `${title}, ${relation}`, "aria-describedby": `says-${name}`, "data-limit": name };
  const [min, max] = [ticks[0], share ? Math.min(1, ticks.at(-1)) : ticks.at(-1)];
  const found = {
    on: html("input", { type: "checkbox", id: `on-${name}`, "data-limit": name }),
    range: html("input", { type: "range", id: `slide-${name}`, min, max, ...shared }),
    exact: html("input", { type: "number", id: `limit-${name}`, min: share && 0, max: share && 1, ...shared }),
    says: html("small", { id: `says-${name}` }),
    loosest: `${Number(loosest.toPrecision(10))}`,
  };
  const words = html("span", {}, title, " ", title !== name && html("code", {}, `(${name})`));
  const heading = html("label", { title: meaning }, found.on, words);
  found.node = html("div", { class: "limiter" }, heading, found.range, html("span", { "aria-hidden": true }, sign > 0 ? "≤" : "≥"), found.exact, found.says);
  CONTROLS.set(name, found);
  return found.node;
}

function buildLimits() {
  const names = [...new Set(RUNS.flatMap((run) => [...run.tables.sure.keys()]))];
  for (const [id, wanted] of Object.entries(PLACES)) show($(id), wanted.filter((n) => names.includes(n)).map(control));
  show($("group-limits"), names.filter((name) => name.startsWith("recall_of.")).map(control));
  show($("own-limits"), names.filter((name) => !CONTROLS.has(name)).map(control));
}

function setLimit(input) {
  const name = input.dataset.limit;
  const { on, exact } = CONTROLS.get(name);
  if (input === on && !on.checked) state.limits.delete(name);
  else state.limits.set(name, (input === on ? exact : input).value);
}

// `typing` is the control that the reader has just changed, which is left as it is.
function drawLimits({ table, faults, limits }, typing) {
  for (const [name, { node, on, range, exact, says, loosest }] of CONTROLS) {
    const set = state.limits.has(name);
    const refusal = table.get(name)?.refusal;
    node.hidden = !table.has(name) && !set;
    on.checked = set;
    on.disabled = range.disabled = exact.disabled = Boolean(refusal) && !set;
    if (set || typing !== on) {
      for (const input of [range, exact]) if (input !== typing) input.value = state.limits.get(name) ?? loosest;
    }
    exact.setAttribute("aria-invalid", faults.has(name));
    says.className = faults.has(name) ? "bad" : "";
    const relation = `At ${MEASURES.get(name).sign > 0 ? "most" : "least"}`;
    show(says, faults.get(name) ?? (set ? `${relation} ${amount(limits.get(name), name)}` : refusal && "Cannot be limited"));
    says.title = refusal ?? "";
    if (set && !typing) node.closest("details")?.setAttribute("open", "");
  }
}
