// What is known of the selected fix, and what can be done with it.

// What a tag can report of a fix: each thing's heading, how it is written, and its details.
const REPORTS = [
  ["class", String, "argos_class"],
  ["sats", String, "satellites"],
  ["DOP", String, "dop"],
  ["height", (metres) => `${sayCount(metres)} m`, "height_m"],
  ["stated error", sayMetres, "error_m"],
  ["ellipse", sayMetres, "semi_major_m", "semi_minor_m"],
].map(([heading, say, ...names]) => [
  heading,
  (fix) => {
    const values = names.map((name) => detail(fix, name) ?? "");
    return values.includes("") ? "" : values.map(say).join(" by ");
  },
]);

const sayReport = (fix) =>
  listed(...REPORTS.map(([name, say]) => say(fix) && `${name} ${say(fix)}`));
const sayOffset = ({ row }, from) => (row < from.row ? `−${from.row - row}` : `+${row - from.row}`);
const sayWhy = (fix) =>
  (fix.judged === KEPT && detail(fix, "doubt_reason")) || (detail(fix, "outlier_reason") ?? "");

function sayVerdict(fix) {
  if (!fix.choice) return sayName(fix.verdict);
  if (!isKept(fix)) return "removed by you";
  return fix.dated === KEPT ? "kept by you" : "restored by you";
}

function saySpeed(fix) {
  const speed = 10 ** fix.logSpeed;
  return `${speed < 0.01 ? "under 0.01" : sayCount(Number(speed.toPrecision(2)))} m/s`;
}

function sayChance(fix) {
  const p = detail(fix, "p_error");
  return p === undefined ? "" : `${p ? Math.round(100 * p) : "under 1"}% chance of error`;
}

/** A fix, with those just before and after it. */
function neighboursOf({ name, row }) {
  const near = everyDrawn.slice(Math.max(row - data.neighbours, 0), row + data.neighbours + 1);
  return near.filter((fix) => fix.name === name);
}

/** The rows of a table that sets a fix beside its neighbours. */
function comparison(fix) {
  const fixes = neighboursOf(fix);
  const awayM = (one) => Number(Math.round(metresBetween(one, fix)).toPrecision(2));
  const columns = [
    ["", (one) => (one === fix ? "this" : sayOffset(one, fix))],
    ["apart", (one) => (one === fix ? "" : sayLength(Math.abs(one.time - fix.time)))],
    ["away", (one) => (one === fix ? "" : sayMetres(awayM(one)))],
    ...REPORTS,
  ].filter(([, say]) => fixes.some(say));
  const row = (one) => {
    const look = { className: isKept(one) ? "" : "gone", title: sayVerdict(one) };
    const cells = columns.map(([, say]) => make("td", {}, say(one)));
    return make("tr", { ariaCurrent: one === fix, ...look }, ...cells);
  };
  return [make("tr", {}, ...columns.map(([name]) => make("th", {}, name))), ...fixes.map(row)];
}

onChange(["selected", "choices", "selection"], () => {
  const { selected: fix, selection } = review;
  byId("help").hidden = Boolean(fix || selection);
  byId("fix").hidden = Boolean(!fix || selection);
  if (!fix) return;
  const heading = listed(fix.name, sayVerdict(fix));
  byId("fix").firstElementChild.replaceChildren(heading, pendingBadge(fix.choice));
  byId("why").textContent = sayWhy(fix);
  const place = `${sayDegrees(fix.lat, "NS")} ${sayDegrees(fix.lon, "EW")}`;
  const radiusM = detail(fix, "error_95_m");
  const facts = [
    listed(`${sayTime(fix.time)} UTC`, saySpeed(fix), place),
    sayReport(fix),
    listed(sayChance(fix), radiusM && `95% within ${sayMetres(radiusM)} (circle)`),
  ];
  byId("facts").textContent = facts.filter(Boolean).join("\n");
  byId("neighbours").replaceChildren(...comparison(fix));
  Object.assign(byId("toggle"), {
    textContent: isKept(fix) ? "Remove this fix" : "Restore this fix",
    disabled: fix.verdict === OUTSIDE,
    title: fix.verdict === OUTSIDE ? "It lies beyond your date. Move that instead." : "",
    onclick: () => change(isKept(fix) ? removing([fix]) : restoring([fix])),
  });
  offerSide(fix, "start", everyDrawn[fix.row - 1], byId("earlier"), byId("before"));
  offerSide(fix, "end", everyDrawn[fix.row + 1], byId("later"), byId("after"));
});

/** Let one button step to the `next` fix at a side, and another select all that lies there. */
function offerSide(fix, side, next, step, selectAll) {
  step.disabled = selectAll.disabled = next?.name !== fix.name;
  selectAll.onclick = () => update({ selection: { spans: [beyond(fix, side, fix.time)] } });
  step.onclick = () => {
    update({ selected: next });
    if (!map.shows(next) || !chart.shows(next)) zoomTo(next);
  };
}
