// All that a reader can change is in `state`, and `state` is in the address, so reload, Back and a link all agree.

const PARTS = ["validation", "test"];
const RUNS = DATA.runs.map((run) => {
  const measures = new Map(run.measures.map((measure) => [measure.name, measure]));
  const table = (kind) =>
    new Map(run.columns.map((c) => [c.name, { ...c[kind], word: c.word, sign: measures.get(c.name).sign }]));
  const before = run.today ?? best(run.models, measures.get("recall"));
  return { ...run, measures, before, tables: { sure: table("sure"), plain: table("plain") } };
});
const MEASURES = new Map(RUNS.flatMap((run) => [...run.measures]));
const everyValue = (part, name) => RUNS.flatMap((run) => run.models.map((model) => model[part][name]));
const FIGURES = [...new Set(RUNS.flatMap((run) => run.figures))].filter((name) =>
  everyValue("validation", name).some(Number.isFinite),
);
const AXES = [...new Set(RUNS.flatMap((run) => run.axes))];
const amount = (value, name) => written(value, MEASURES.get(name).unit);

// What each key may be. The first is its default.
const preferring = (names, ...wanted) => [...new Set([...wanted.filter((name) => names.includes(name)), ...names])];
const CHOICES = {
  run: RUNS.map((_, k) => `${k}`),
  confidence: [`${DATA.confidence}`, "null"],
  maximize: preferring(
    FIGURES.filter((name) => MEASURES.get(name).sign),
    "recall",
  ),
  x: preferring(
    FIGURES,
    ...[...RUNS[0].suggested.map(([name]) => name), RUNS[0].gap, ...AXES].filter(
      (name) => AXES.includes(name) && MEASURES.get(name).sign > 0,
    ),
    "efpr",
    "di",
  ),
  y: preferring(FIGURES, ...AXES.filter((name) => MEASURES.get(name).sign < 0), "recall"),
  part: PARTS,
};

// Limits are kept as typed, so that a wrong one can be shown as wrong.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const limits = [...given].filter(([key]) => key.startsWith("limits.")).map(([key, value]) => [key.slice(7), value]);
  const pick = ([key, values]) => [key, values.includes(given.get(key)) ? given.get(key) : values[0]];
  return {
    ...Object.fromEntries(Object.entries(CHOICES).map(pick)),
    id: given.get("id") ?? "",
    limits: new Map(given.size ? limits : RUNS[0].suggested.map(([name, limit]) => [name, `${limit}`])),
  };
}

function writeAddress(newEntry) {
  const words = [...state.limits].map(([name, limit]) => [`limits.${name}`, limit]);
  // The confidence is always there, as an empty address means the suggested limits.
  const keys = Object.keys(CHOICES).filter((key) => key === "confidence" || state[key] !== CHOICES[key][0]);
  words.push(...[...keys, ...(state.id ? ["id"] : [])].map((key) => [key, state[key]]));
  const address = `#${new URLSearchParams(words)}`;
  if (address !== location.hash) history[newEntry ? "pushState" : "replaceState"](null, "", address);
}

let state = readAddress();

// Why `select` would refuse a limit, if it would.
function fault(table, name, typed) {
  if (!table.has(name)) return "This run has no such figure.";
  if (table.get(name).refusal) return table.get(name).refusal;
  const [limit, { share }] = [typed.trim() ? Number(typed) : NaN, MEASURES.get(name)];
  if (!share) return Number.isFinite(limit) ? null : "Give a number.";
  return limit >= 0 && limit <= 1 ? null : "Give a number from 0 to 1, such as 0.05.";
}

function readView() {
  const run = RUNS[state.run];
  const confident = state.confidence !== "null";
  const table = run.tables[confident ? "sure" : "plain"];
  const faults = new Map([...state.limits].map(([n, typed]) => [n, fault(table, n, typed)]).filter(([, why]) => why));
  const limits = new Map([...state.limits].filter(([n]) => !faults.has(n)).map(([n, typed]) => [n, Number(typed)]));
  const qualified = faults.size ? [] : passing(table, limits).map((i) => run.models[i]);
  const picked = run.models.find((model) => model.id === state.id);
  const chosen = state.id ? qualified.find((model) => model === picked) : best(qualified, MEASURES.get(state.maximize));
  // The page describes the choice; failing that, the model that was picked, or what it is set against.
  const shown = chosen ?? picked ?? run.before;
  return { ...state, run, confident, table, faults, limits, qualified: new Set(qualified), picked, chosen, shown };
}
