// `passing` and `best` of front/selection.py. The arithmetic keeps its order, so that both round alike.

// JSON has no NaN, and null would count as 0.
const number = (value) => value ?? NaN;

function passing(table, limits, confident) {
  const models = table.recall.value.map((_, i) => i);
  const holds = models.map(() => true);
  const safety = models.map(() => Infinity);
  for (const [name, limit] of limits) {
    const { sign, value, bound, guess, scale } = table[name];
    for (const i of models) {
      holds[i] &&= sign * (limit - number((confident ? bound : value)[i])) >= 0;
      const room = (sign * (limit - number(guess[i]))) / scale;
      safety[i] = Math.min(safety[i], Number.isNaN(room) ? -1e9 : room);
    }
  }
  if (!confident) return models.filter((i) => holds[i]);
  const order = models.sort((i, j) => safety[j] - safety[i] || i - j);
  const failure = order.findIndex((i) => !holds[i]);
  return order.slice(0, failure < 0 ? undefined : failure).sort((i, j) => i - j);
}

function best(models, maximize) {
  const figure = (model) => model.validation[maximize] ?? 0;
  return models.reduce((first, model) => (figure(model) > figure(first) ? model : first), models[0]);
}

function command({ run, limits, maximize, confident }) {
  const words = [run.command, ...[...limits].map(([name, limit]) => run.keys[name] + limit)];
  if (maximize !== "recall") words.push(`maximize=${maximize}`);
  if (!confident) words.push("confidence=null");
  return [...words, "out=detector"].join(" ");
}
