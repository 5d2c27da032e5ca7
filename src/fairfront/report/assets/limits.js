// The controls for limits. Each has the same place in every report, and those of a run's own objectives come last.

const CONTROLS = new Map();

function control(name) {
  const { title, sign, share, meaning } = MEASURES.get(name);
  const bounds = RUNS.flatMap((run) => Object.values(run.tables))
    .flatMap((table) => table.get(name)?.bound ?? [])
    .filter(Number.isFinite);
  const { ticks } = scale([0, ...bounds, share && sign > 0 ? 0.1 : NaN], 0, 1);
  const step = share ? 0.005 : Number(((ticks[1] - ticks[0]) / 10).toPrecision(3));
  // A limit that is switched on starts where it rules nothing out.
  const loosest = bounds.length
    ? sign * Math.ceil(Math.max(...bounds.map((bound) => (sign * bound) / step))) * step
    : 0;
  const relation = `at ${sign > 0 ? "most" : "least"}`;
  const shared = {
    step,
    "aria-label": `${title}, ${relation}`,
    "aria-describedby": `says-${name}`,
    "data-limit": name,
  };
  const [min, max] = [ticks[0], share ? Math.min(1, ticks.at(-1)) : ticks.at(-1)];
  const found = {
    on: html("input", { type: "checkbox", id: `on-${name}`, "data-limit": name }),
    range: html("input", { type: "range", id: `slide-${name}`, min, max, ...shared }),
    exact: html("input", { type: "number", id: `limit-${name}`, min: share && 0, max: share && 1, ...shared }),
    reads: html("small", { "aria-hidden": true }),
    says: html("small", { id: `says-${name}`, class: "bad" }),
    loosest: `${Number(loosest.toPrecision(10))}`,
  };
  const words = html(
    "span",
    {},
    title,
    " ",
    title.toLowerCase() !== name.toLowerCase() && html("code", {}, `(${name})`),
  );
  const heading = html("label", { title: meaning }, found.on, words, found.reads);
  found.node = html(
    "div",
    { class: "limiter" },
    heading,
    found.range,
    html("span", { "aria-hidden": true }, sign > 0 ? "≤" : "≥"),
    found.exact,
    found.says,
  );
  CONTROLS.set(name, found);
  return found.node;
}

function buildLimits() {
  const names = [...new Set(RUNS.flatMap((run) => [...run.tables.sure.keys()]))];
  const place = (id, wanted) =>
    $(id).append(...wanted.filter((n) => names.includes(n) && !CONTROLS.has(n)).map(control));
  place("limits", ["efpr", "efnr", "di", "recall"]);
  place("more-limits", ["xndcg", "di_ratio", "group_recall", "precision", "fpr", "accuracy", "f1"]);
  place(
    "group-limits",
    names.filter((name) => name.startsWith("recall_of.")),
  );
  place("own-limits", AXES);
  place("more-limits", names);
}

function setLimit(input) {
  const name = input.dataset.limit;
  const { on, exact } = CONTROLS.get(name);
  if (input === on && !on.checked) state.limits.delete(name);
  else state.limits.set(name, (input === on ? exact : input).value);
}

// `typing` is the control that the reader has just changed, which is left as it is.
function drawLimits({ table, faults, limits }, typing) {
  for (const [name, { node, on, range, exact, reads, says, loosest }] of CONTROLS) {
    const set = state.limits.has(name);
    const refusal = table.get(name)?.refusal;
    node.hidden = !table.has(name) && !set;
    on.checked = set;
    on.disabled = range.disabled = exact.disabled = Boolean(refusal) && !set;
    if (set || typing !== on) {
      for (const input of [range, exact]) if (input !== typing) input.value = state.limits.get(name) ?? loosest;
    }
    exact.setAttribute("aria-invalid", faults.has(name));
    show(reads, limits.has(name) && MEASURES.get(name).unit !== "plain" && amount(limits.get(name), name));
    show(says, faults.get(name));
    if (set && !typing) node.closest("details")?.setAttribute("open", "");
  }
  const refusals = new Set([...table.values()].map((column) => column.refusal).filter(Boolean));
  show(
    $("refusals"),
    [...refusals].map((why) =>
      html(
        "p",
        { class: "note" },
        "Why a limit is greyed out: ",
        why.split("`").map((part, k) => (k % 2 ? html("code", {}, part) : part)),
      ),
    ),
  );
}
