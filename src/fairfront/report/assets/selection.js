// `passing`, `best` and `relaxations` of front/limits.py. The arithmetic keeps its order, so that both round alike.
// A table maps each limit's name to its `sign` and every model's `bound`; limits map names to numbers.

const meets = ({ sign, bound }, limit, i) => sign * (limit - number(bound[i])) >= 0;
const indices = (table) => table.get("recall").bound.map((_, i) => i);

function passing(table, limits) {
  return indices(table).filter((i) => [...limits].every(([name, limit]) => meets(table.get(name), limit, i)));
}

function best(models, { name, sign }) {
  const cost = (model) => (Number.isFinite(model.validation[name]) ? sign * model.validation[name] : Infinity);
  return models.reduce((first, model) => (cost(model) < cost(first) ? model : first), models[0]);
}

// What model i needs of the limits that it fails.
function needs(table, limits, i) {
  const failed = [...limits].filter(([name, limit]) => !meets(table.get(name), limit, i));
  return new Map(
    failed.map(([name]) => {
      const { sign, bound } = table.get(name);
      const worst = sign * number(bound[i]);
      const steps = Math.ceil(worst * 1000);
      return [name, (sign * (steps + (steps / 1000 < worst))) / 1000];
    }),
  );
}

function relaxations(table, limits) {
  const all = indices(table)
    .map((i) => needs(table, limits, i))
    .filter((need) => [...need.values()].every(Number.isFinite));
  const distance = (need) => [...need].reduce((sum, [name, to]) => sum + Math.abs(to - limits.get(name)), 0);
  const least = (found) => found.sort((a, b) => a.size - b.size || distance(a) - distance(b)).slice(0, 1);
  const singles = [...limits.keys()].flatMap((name) => least(all.filter((n) => n.size === 1 && n.has(name))));
  return singles.length ? singles : least(all);
}
