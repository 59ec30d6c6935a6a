// The table of fixes. A row is one fix, or a run that was removed for one reason.

const ROWS_AT_ONCE = 100;
const EMPTY = {
  removed: "Nothing was removed here.",
  suspects: "None of the closest calls is here.",
  chosen: "Restore a removed fix, or remove a kept one, and it will be listed here.",
};

/** Make an element. Text among its children stays text. */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function swatch(look) {
  const canvas = make("canvas", { className: "swatch", width: 42, height: 42 });
  drawMarker(canvas.getContext("2d"), look, 21, 21, 14);
  return canvas;
}

class FixList {
  tab = "removed";

  constructor(element, review) {
    this.review = review;
    this.tabs = element.querySelectorAll("#tabs button");
    this.scroller = element.querySelector("#list");
    this.body = this.scroller.querySelector("tbody");
    for (const button of this.tabs) button.onclick = () => ((this.tab = button.value), this.fill());
    this.scroller.onscroll = () => {
      const { scrollTop, clientHeight, scrollHeight } = this.scroller;
      if (scrollTop + 2 * clientHeight > scrollHeight) this.extend();
    };
    review.on(["animal", "hiddenClasses"], () => this.fill());
    review.on(["choices"], () => this.refresh());
  }

  fixesOf(tab) {
    const { review } = this;
    const fixes = {
      removed: () => review.outliers,
      suspects: () => review.data.suspects,
      chosen: () =>
        [...new Set([...review.choices, ...review.restoredEarlier])].sort((a, b) => a - b),
    };
    return fixes[tab]().filter((fix) => review.isShown(fix));
  }

  fill() {
    const { review } = this;
    this.groups = [];
    for (const fix of this.fixesOf(this.tab)) {
      const group = this.groups.at(-1),
        reason = review.reasonOf(fix);
      const joins =
        reason &&
        group?.at(-1) === fix - 1 &&
        review.reasonOf(fix - 1) === reason &&
        review.trackOf(group[0]) === review.trackOf(fix);
      joins ? group.push(fix) : this.groups.push([fix]);
    }
    this.body.replaceChildren();
    this.scroller.scrollTop = 0;
    this.scroller.querySelector(".hint").textContent = this.groups.length ? "" : EMPTY[this.tab];
    this.extend();
    this.count();
  }

  extend() {
    const start = this.body.rows.length;
    for (const group of this.groups.slice(start, start + ROWS_AT_ONCE)) {
      this.body.append(this.describe(this.newRow(group), group));
    }
  }

  /** Rows stay where they are after a choice, so that it can be taken back. */
  refresh() {
    const listed = new Set(this.groups.flat());
    if (this.tab === "chosen" && this.fixesOf("chosen").some((fix) => !listed.has(fix)))
      this.fill();
    [...this.body.rows].forEach((row, n) => this.describe(row, this.groups[n]));
    this.count();
  }

  count() {
    for (const button of this.tabs) {
      button.ariaPressed = button.value === this.tab;
      button.lastElementChild.textContent = sayCount(this.fixesOf(button.value).length);
    }
  }

  highlight() {
    [...this.body.rows].forEach((row, n) => {
      row.ariaCurrent = this.groups[n].includes(this.review.selected);
    });
    const row = this.body.querySelector("[aria-current=true]"),
      { scroller } = this;
    if (!row) return;
    const least = row.offsetTop + row.offsetHeight - scroller.clientHeight;
    scroller.scrollTop = clamp(scroller.scrollTop, least, row.offsetTop);
  }

  newRow(group) {
    const { review } = this,
      row = make("tr", { tabIndex: 0 });
    row.onclick = () => {
      row.focus({ preventScroll: true });
      review.set({ selected: group[0], focus: [group[0], group.at(-1)] });
    };
    row.onkeydown = (event) => {
      const target = {
        ArrowDown: row.nextElementSibling,
        ArrowUp: row.previousElementSibling,
        Enter: row.querySelector("button"),
      }[event.key];
      if (target) (event.preventDefault(), target.click());
    };
    return row;
  }

  describe(row, group) {
    const { review } = this,
      [fix] = group;
    const kept = group.filter((member) => review.kept[member]).length,
      keep = kept < group.length;
    const changed = group.some((member) => review.choices.has(member));
    const verdict =
      kept && keep ? `${kept} of ${group.length} restored by you` : review.verdictOf(fix);
    const why = review.reasonOf(fix) || `${saySpeed(review, fix)} from the kept fix before`;
    const label =
      (keep ? "Restore" : "Remove") + (group.length > 1 ? ` ${sayCount(group.length)}` : "");
    const button = make("button", { tabIndex: -1 }, changed && !(kept && keep) ? "Undo" : label);
    button.onclick = (event) => {
      event.stopPropagation();
      row.focus({ preventScroll: true });
      review.choose(group, keep);
    };
    Object.assign(row, {
      className: changed ? "changed" : "",
      ariaCurrent: group.includes(review.selected),
    });
    row.replaceChildren(
      make(
        "td",
        {},
        verdict === "kept" ? "" : swatch(lookOf(review, fix)),
        make("b", {}, review.trackOf(fix).name),
        " ",
        make("time", {}, sayTime(review.time[fix])),
        make("p", {}, make("em", {}, verdict), ` · ${why}`),
      ),
      make("td", {}, button),
    );
    return row;
  }
}

function saySpeed(review, fix) {
  const speed = 10 ** review.logSpeed[fix];
  return `${speed < 0.01 ? "under 0.01" : sayCount(Number(speed.toPrecision(2)))} m/s`;
}
