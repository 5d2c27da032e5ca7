// The controls hold all the state, and every change draws the page again from them.

const currentRun = () => DATA.runs[$("run")?.selectedIndex ?? 0];

function readView() {
  const run = currentRun();
  const [x, y, part, maximize] = ["x", "y", "part", "maximize"].map((id) => $(id).value);
  const [limits, confident] = [readLimits(run), $("confidence").value !== "null"];
  const qualified = passing(run.columns, limits, confident).map((i) => run.models[i]);
  const [chosen, strongest] = [best(qualified, maximize), best(run.models, maximize)];
  return { run, x, y, part, maximize, limits, confident, qualified: new Set(qualified), chosen, strongest };
}

function draw() {
  const view = readView();
  for (const each of [drawChoice, drawLegend, drawScatter, drawParallel, drawGroups, drawSplits, drawModels])
    each(view);
}

function showRun() {
  const [run, group] = [currentRun(), $("group").value];
  for (const node of document.querySelectorAll("[data-run]")) node.hidden = DATA.runs[node.dataset.run] !== run;
  options($("group"), run.groups);
  if (run.groups.includes(group)) $("group").value = group;
}

const defined = (name) => everyValue("validation", name).some(Number.isFinite);
const lowered = DATA.objectives.filter((name) => !rises(name) && defined(name));
for (const id of ["x", "y"]) options($(id), DATA.figures, label);
options($("maximize"), DATA.qualities);
$("y").value = DATA.objectives.find(rises) ?? "recall";
$("x").value = lowered.includes("efpr") ? "efpr" : (lowered[0] ?? (defined("efpr") ? "efpr" : "di"));
$("part").value = DATA.part;
buildLimits(DATA.runs[0].suggested);
showRun();
draw();

$("run")?.addEventListener("input", showRun);
$("all").addEventListener("toggle", draw);
$("copy").addEventListener("click", copyCommand);
document.addEventListener("input", draw);
addEventListener("resize", draw);
