// Every change goes into `state`, and draws the page again from it.

const MENUS = ["run", "confidence", "maximize", "x", "y", "part"].filter($);

function options(select, values, name) {
  select.replaceChildren(...values.map((value) => html("option", { value }, name(value))));
}

function draw(typing) {
  const view = readView();
  for (const node of document.querySelectorAll("[data-run]")) node.hidden = node.dataset.run !== state.run;
  if ($("model").dataset.of !== state.run) {
    options($("model"), ["", ...view.run.models.map((model) => model.id)], (id) => id || "the best");
    $("model").dataset.of = state.run;
  }
  for (const id of MENUS) $(id).value = state[id];
  $("model").value = state.id;
  drawLimits(view, typing);
  for (const each of [
    drawChoice,
    drawLedger,
    drawLegend,
    drawScatter,
    drawParallel,
    drawGroups,
    drawSplits,
    drawModels,
  ])
    each(view);
}

// All the changes to one limit, until the reader leaves it, make one step for Back.
let editing = null;

function commit(control) {
  const goesOn = control?.matches("[type=number], [type=range]");
  writeAddress(!goesOn || control !== editing);
  editing = goesOn ? control : null;
  draw(control);
}

function pick(id) {
  state.id = id;
  commit();
}

for (const id of ["x", "y", "maximize"]) {
  options(
    $(id),
    FIGURES.filter((name) => CHOICES[id].includes(name)),
    (name) => MEASURES.get(name).label,
  );
}
buildLimits();
draw();

document.addEventListener("input", ({ target }) => {
  if (target.id === "model" || target.name === "model") return pick(target.value);
  if (target.dataset.limit) setLimit(target);
  else state[target.id] = target.value;
  // A pick would hide which model is best, and its id means nothing in another run.
  if (target.id === "run" || target.id === "maximize") state.id = "";
  // Browsers allow only so many changes of address a second, so a slider's is written when it is let go.
  if (target.type === "range") draw(target);
  else commit(target);
});
document.addEventListener("change", ({ target }) => target.type === "range" && commit(target));
document.addEventListener("focusout", () => (editing = null));
document.addEventListener("click", ({ target }) => {
  const id = target.closest("label") ? null : target.closest("[data-model]")?.dataset.model;
  if (id) pick(id);
});
$("panel").addEventListener("submit", (event) => event.preventDefault());
$("copy").addEventListener("click", copyCommand);
for (const event of ["popstate", "pageshow"]) {
  addEventListener(event, () => {
    [state, editing] = [readAddress(), null];
    draw();
  });
}
addEventListener("resize", () => [drawScatter, drawParallel].forEach((each) => each(readView())));
