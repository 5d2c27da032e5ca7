// The sliders, and the choice that they make.

const ONE_GROUP = "recall_of";
const LIMITED = [...DATA.gaps.map((gap) => gap.name), "di_ratio", "recall", "precision", "group_recall", ONE_GROUP];

function slider(name) {
  const title = name === ONE_GROUP ? "Spam caught in one group" : TITLES.get(name);
  const ceiling = DATA.runs[0].columns[name]?.sign > 0;
  const bounds = ceiling ? DATA.runs.flatMap((run) => run.columns[name].bound) : [1];
  const max = Math.min(1, Math.ceil(20 * Math.max(0.2, ...bounds.filter(Number.isFinite))) / 20);
  const shared = { min: 0, value: ceiling ? max : 0, "aria-label": `${title}, at ${ceiling ? "most" : "least"}` };
  const on = html("input", { type: "checkbox", id: `on-${name}` });
  const range = html("input", { type: "range", id: `slide-${name}`, max, step: 0.001, ...shared });
  const exact = html("input", { type: "number", id: `limit-${name}`, max: 1, step: "any", required: "", ...shared });
  for (const [moved, other] of [
    [range, exact],
    [exact, range],
  ]) {
    moved.addEventListener("input", () => {
      other.value = moved.value;
      on.checked = true;
    });
  }
  const key =
    name === ONE_GROUP ? html("select", { id: "group", "aria-label": "Which group" }) : html("code", {}, name);
  const sign = html("span", { "aria-hidden": true }, ceiling ? "≤" : "≥");
  return html("div", { class: "slider" }, html("div", {}, html("label", {}, on, title), key), range, sign, exact);
}

// Limits carry over from run to run, so that runs can be compared on the same terms.
function buildLimits(suggested) {
  show("limits", LIMITED.map(slider));
  for (const [name, limit] of Object.entries(suggested)) {
    $(`slide-${name}`).value = $(`limit-${name}`).value = limit;
    $(`on-${name}`).checked = true;
  }
}

function readLimits(run) {
  const set = LIMITED.filter((name) => $(`on-${name}`).checked && $(`limit-${name}`).validity.valid);
  const key = (name) => (name === ONE_GROUP ? `${name}.${run.groups[$("group").selectedIndex]}` : name);
  return new Map(set.map((name) => [key(name), $(`limit-${name}`).valueAsNumber]));
}

function drawChoice(view) {
  const { run, limits, confident, chosen, strongest, qualified, maximize } = view;
  const paragraph = (...words) => html("p", {}, words);
  const ignored = LIMITED.filter((name) => $(`on-${name}`).checked && !$(`limit-${name}`).validity.valid);
  const lines = ignored.map((name) => paragraph(`The limit on ${name} is ignored: give a number from 0 to 1.`));
  if (chosen) {
    const held = [...limits.keys()].map((name) => {
      const { sign, bound, value } = run.columns[name];
      const reach = confident ? `at ${sign > 0 ? "most" : "least"} ` : "";
      return `${name} is ${reach}${decimal((confident ? bound : value)[run.models.indexOf(chosen)])}`;
    });
    const against =
      chosen === strongest ? "" : `, against the strongest model's ${decimal(strongest.validation[maximize])}`;
    lines.push(
      paragraph(
        html("b", { id: "chosen" }, chosen.id),
        qualified.size > 1 ? ` is the best of ${qualified.size} that qualify. ` : " is the only model that qualifies. ",
        `Its validation ${maximize} is ${decimal(chosen.validation[maximize])}${against}.`,
      ),
      held.length > 0 &&
        paragraph(
          confident ? "With 95% confidence, " : "On validation, with no margin for error, ",
          `${held.join(", ")}.`,
        ),
    );
  } else {
    const close = confident ? passing(run.columns, limits, false).length : 0;
    const cause = close
      ? `On validation figures alone ${close} would, but there is too little data to be sure.`
      : "None does even on its validation figures.";
    lines.push(
      paragraph(html("b", {}, "No model meets these limits."), ` ${cause} The command says which limit binds.`),
    );
  }
  $("choice").classList.toggle("caution", !chosen);
  show("choice", lines);
  show("command", command(view));
  show("copy", "Copy the command");
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText($("command").textContent);
    show("copy", "Copied");
  } catch {
    getSelection().selectAllChildren($("command"));
    show("copy", "Selected: copy it with the keyboard");
  }
}
