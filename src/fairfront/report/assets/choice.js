// The answer at the top, and the choice or the advice beside the limits.

const paragraph = (...words) => html("p", {}, words);
const phrase = (name) => (MEASURES.has(name) ? MEASURES.get(name).phrase : name);
const atWorst = (value, name) => `at ${MEASURES.get(name).sign > 0 ? "most" : "least"} ${amount(value, name)}`;
const nameOf = (run, model) => (model === run.today ? "Today" : model.id);

function roleOf({ run, chosen }, model) {
  if (model === run.today) return "what you run";
  return model === chosen ? "chosen" : model === run.before ? "strongest" : "over the limits";
}

function command({ run, table, limits, maximize, confident, id }) {
  const words = [run.command, ...[...limits].map(([name, limit]) => table.get(name).word + limit)];
  if (id) words.push(run.models.find((model) => model.id === id).word);
  else if (maximize !== "recall") words.push(`maximize=${maximize}`);
  if (!confident) words.push("confidence=null");
  return [...words, "out=detector"].join(" ");
}

function remedy(words, change) {
  const button = html("button", { type: "button" }, words);
  button.addEventListener("click", () => {
    change();
    commit();
    ($("choice").querySelector("button") ?? $("copy")).focus({ preventScroll: true });
  });
  return button;
}

function relax(need) {
  const words = [...need].map(([name, limit]) => `the ${phrase(name)} to ${limit}`).join(" and ");
  return remedy(`Relax ${words}`, () => need.forEach((limit, name) => state.limits.set(name, `${limit}`)));
}

// Why there is no choice: a headline, the cause, and buttons that each lead to one.
function advice({ run, table, limits, faults, confident, picked, id }) {
  const unpick = remedy("Take the best model that qualifies", () => (state.id = ""));
  if (faults.size) {
    const cause = [...faults].map(([name, why]) => `limits.${name}=${state.limits.get(name)}: ${why}`).join(" ");
    const drop = (name) => remedy(`Drop limits.${name}`, () => state.limits.delete(name));
    return ["A limit cannot be used, so no detector is chosen.", cause, [...faults.keys()].map(drop)];
  }
  if (id && !picked) return [`This run has no model ${id}.`, "", [unpick]];
  if (picked) {
    const i = run.models.indexOf(picked);
    const need = needs(table, limits, i);
    const reach = (name) => `${phrase(name)} ${confident ? "may be" : "is"} ${amount(table.get(name).bound[i], name)}`;
    const fits = [...need.values()].every(Number.isFinite);
    const cause = `Its ${[...need.keys()].map(reach).join(", and its ")}.`;
    return [`Model ${id} does not meet these limits.`, cause, [fits && relax(need), unpick]];
  }
  const close = confident ? passing(run.tables.plain, limits).length : 0;
  const cause = close
    ? `On validation figures alone ${close} would, but the margin for error is too wide to be sure.`
    : "None does even on its validation figures.";
  const fewer = limits.has("precision")
    ? " Flagging less may do: given these limits, fairfront select names the budget."
    : "";
  return ["No detector meets these limits.", cause + fewer, relaxations(table, limits).map(relax)];
}

function drawChoice(view) {
  const { run, table, limits, confident, chosen, shown, qualified, id } = view;
  const { answer } = shown;
  const held = [...limits.keys()].map((name) => {
    const bound = table.get(name).bound[run.models.indexOf(chosen)];
    return `its ${phrase(name)} is ${confident ? atWorst(bound, name) : amount(bound, name)}`;
  });
  const set = [...state.limits].map(
    ([name, limit]) => `${phrase(name)} ${limits.has(name) ? atWorst(limits.get(name), name) : limit}`,
  );
  show($("terms"), set.length ? `The limits: ${set.join("; ")}.` : "No limit is set.");
  if (chosen) {
    const among =
      qualified.size > 1
        ? `is the best on ${phrase(view.maximize)} of the ${qualified.size} that qualify`
        : "is the only model that qualifies";
    const sure = confident ? "With 95% confidence" : "On validation, with no margin for error";
    show($("headline"), answer.headline);
    show($("lead"), answer.lead);
    show(
      $("choice"),
      paragraph(
        html("b", { id: "chosen" }, chosen.id),
        ` ${id ? "is your pick" : among}. `,
        held.length > 0 && `${sure}, ${held.join(", and ")}.`,
      ),
      chosen.cautions.map((sentence) => html("p", { class: "caution" }, sentence)),
    );
    show(
      $("command"),
      command(view)
        .split(" ")
        .map((word, k) => [k > 0 && " ", html("span", {}, word)]),
    );
    show($("where"), `Change run= if the folder is not at ./${run.folder}`);
    show($("copy"), "Copy the command");
  } else {
    const [headline, cause, buttons] = advice(view);
    const instead = `The figures below are those of ${shown === run.today ? "today's detector" : shown.id}.`;
    const ways = buttons
      .filter((button) => button?.textContent.startsWith("Relax"))
      .map((button) => button.textContent);
    show($("headline"), headline);
    show($("lead"), `${cause} ${ways.map((way, k) => (k ? `Or r${way.slice(1)}.` : `${way}.`)).join(" ")} ${instead}`);
    show(
      $("choice"),
      html(
        "div",
        { class: "caution" },
        paragraph(html("b", {}, headline), ` ${cause}`),
        html("p", { class: "remedies" }, buttons),
      ),
    );
    show($("command"));
  }
  $("export").hidden = !chosen;
  show($("worst-off"), answer.worst_off);
  show(
    $("cards").firstElementChild,
    answer.cards.map(({ title, value, unit, detail }) =>
      html(
        "div",
        { class: "card" },
        html("p", { class: "title" }, title),
        html("p", { class: "value" }, html("b", {}, value), ` ${unit}`),
        paragraph(detail),
      ),
    ),
  );
}

async function copyCommand() {
  try {
    await navigator.clipboard.writeText($("command").textContent);
    show($("copy"), "Copied");
  } catch {
    getSelection().selectAllChildren($("command"));
    show($("copy"), "Selected: copy it with the keyboard");
  }
}
