// The map, in Web Mercator so that tiles fit under it. Both x and y are in degrees of longitude.

const SCALES = [0.8, 2e6]; // Pixels a degree: from the whole world to a few centimetres.
const SMALLEST_VIEW_DEG = 0.0005;
const EDGE_PX = 24;
const ARROW_PX = 7;
const SHORTEST_ARROWED_PX = 22; // Of a step.
const MOST_ARROWED_FIXES = 300;

class TrackMap extends Panel {
  xAt(x) {
    return this.width / 2 + (x - this.centreX) * this.scale;
  }
  yAt(y) {
    return this.height / 2 - (y - this.centreY) * this.scale;
  }
  px(fix) {
    return this.xAt(fix.x);
  }
  py(fix) {
    return this.yAt(fix.y);
  }
  /** The x and y within two corners, which are given in pixels. */
  boxOf(x0, y0, x1, y1) {
    const [west, east] = ascending(x0, x1).map((x) => (x - this.xAt(0)) / this.scale);
    const [north, south] = ascending(y0, y1).map((y) => (this.yAt(0) - y) / this.scale);
    return { west, south, east, north };
  }
  get metresAPixel() {
    return (METRES_A_DEGREE * Math.cos(latitudeAt(this.centreY) * RADIANS)) / this.scale;
  }

  look(centreX, centreY, scale) {
    Object.assign(this, { centreX, centreY, scale });
    // The centre and the width in degrees, for whoever drives the page from outside.
    this.canvas.dataset.view = [around(centreX, 0), latitudeAt(centreY), this.width / scale];
    this.redraw();
  }

  pan(dx, dy) {
    this.look(this.centreX - dx / this.scale, this.centreY + dy / this.scale, this.scale);
  }

  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const scale = clamp(this.scale * factor, ...SCALES);
    const shift = 1 / this.scale - 1 / scale;
    const [dx, dy] = [x - this.width / 2, y - this.height / 2];
    this.look(this.centreX + dx * shift, this.centreY - dy * shift, scale);
  }

  frame(fixes) {
    this.measure(); // An animal's remarks may have taken some of its room.
    const [[west, east], [south, north]] = [extent(fixes, "x"), extent(fixes, "y")];
    const height = Math.max(north - south, SMALLEST_VIEW_DEG);
    const scale = 0.78 * Math.min(this.width / (east - west), this.height / height);
    this.look((west + east) / 2, (south + north) / 2, scale);
  }

  /** A drag selects the fixes in a box, as one span for each visit. */
  grab(fromX, fromY, selects) {
    if (!selects) return null;
    return (toX, toY) => {
      const box = this.boxOf(fromX, fromY, toX, toY);
      const isInside = ({ x, y }) =>
        x >= box.west && x <= box.east && y >= box.south && y <= box.north;
      const visits = runsOf(shownFixes(), (fix) => isInside(fix) && isVisible(fix) && fix.name);
      update({ selection: { spans: visits.map(spanOf), box } });
    };
  }

  paintSelection(pen) {
    if (!review.selection.box) return;
    const { west, south, east, north } = review.selection.box;
    const size = [(east - west) * this.scale, (north - south) * this.scale];
    Object.assign(pen, { fillStyle: SELECTED, strokeStyle: ACCENT, lineWidth: 1 });
    pen.fillRect(this.xAt(west), this.yAt(north), ...size);
    pen.strokeRect(this.xAt(west), this.yAt(north), ...size);
  }

  paint(pen) {
    paintGround(pen);
    const hasBold = review.period || review.animal?.news.some(isNew);
    pen.globalAlpha = hasBold ? FADED : 1;
    for (const { drawn } of shownTracks()) this.paintTrack(drawn, shownFixes().length);
    pen.globalAlpha = 1;
    const boldParts = hasBold ? runsOf(shownFixes(), (fix) => isBold(fix) && fix.name) : [];
    for (const part of boldParts) this.paintTrack(part, sum(boldParts, "length"), true);
    if (review.selected) this.paintWay(pen, review.selected);
    if (review.selected) this.paintError(pen, review.selected);
    this.paintMarkers((fix) => this.onEdgeIfFar(fix));
    if (review.selected) this.paintOrder(pen, review.selected);
    pen.beginPath(); // An arrow beside each marker that is held at the edge.
    for (const { fix, x, y } of this.markers.filter(({ fix }) => !this.shows(fix))) {
      const angle = Math.atan2(this.py(fix) - y, this.px(fix) - x);
      this.addArrow(x + 17 * Math.cos(angle), y + 17 * Math.sin(angle), angle);
    }
    Object.assign(pen, { strokeStyle: SOFT, lineWidth: 2 }).stroke();
    const metres = roundStep(50 * this.metresAPixel);
    byId("scale").textContent = sayMetres(metres);
    byId("scale").style.width = `${metres / this.metresAPixel}px`;
  }

  /** Draw the kept fixes of one track, or of a part of it. All such parts hold `total` fixes. */
  paintTrack(fixes, total, bold = false) {
    const { pen } = this;
    const { colour } = trackOf(fixes[0]);
    const some = this.sample(fixes, total);
    const kept = some.filter(isKept);
    Object.assign(pen, { strokeStyle: colour, lineWidth: bold ? 1.5 : 1 }).beginPath();
    let [last, steps] = [kept[0], 0];
    for (const fix of kept) {
      if ((Math.abs(fix.x - last.x) + Math.abs(fix.y - last.y)) * this.scale < 1.5) continue;
      // One long, tangled path is far slower to stroke than many short ones.
      if (
        this.addStep(last, fix, bold && fixes.length <= MOST_ARROWED_FIXES) &&
        ++steps % 50 === 0
      ) {
        pen.stroke();
        pen.beginPath();
      }
      last = fix;
    }
    pen.stroke();
    const inView = kept.filter((fix) => this.shows(fix));
    const crowd = (inView.length * fixes.length) / some.length;
    this.paintDots(inView, colour, clamp(70 / Math.sqrt(crowd), 1.5, bold ? 5 : 3));
  }

  /** Add the line between two fixes to the path, unless it misses the view or wraps the world. */
  addStep(from, to, withArrow) {
    const [x0, y0, x1, y1] = [this.px(from), this.py(from), this.px(to), this.py(to)];
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > this.width) return false;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > this.height) return false;
    if (Math.abs(to.x - from.x) > 180) return false;
    this.pen.moveTo(x0, y0);
    this.pen.lineTo(x1, y1);
    // Short of the middle, where the arrows out and back would meet.
    if (withArrow && Math.hypot(x1 - x0, y1 - y0) >= SHORTEST_ARROWED_PX)
      this.addArrow(x0 + 0.4 * (x1 - x0), y0 + 0.4 * (y1 - y0), Math.atan2(y1 - y0, x1 - x0));
    return true;
  }

  addArrow(x, y, angle) {
    for (const barb of [angle - 0.5, angle + 0.5]) {
      this.pen.moveTo(x, y);
      this.pen.lineTo(x - ARROW_PX * Math.cos(barb), y - ARROW_PX * Math.sin(barb));
    }
  }

  /** Show the way through a fix as the tag recorded it, dashed where it was removed. */
  paintWay(pen, selected) {
    for (const fix of neighboursOf(selected).slice(1)) {
      const before = everyDrawn[fix.row - 1];
      pen.beginPath();
      this.addStep(before, fix, true);
      pen.setLineDash(isKept(before) && isKept(fix) ? [] : [7, 4]);
      Object.assign(pen, { strokeStyle: INK, lineWidth: 2 }).stroke();
    }
    pen.setLineDash([]);
  }

  /** Number a fix's neighbours, as in its table. Those at one spot share a label. */
  paintOrder(pen, selected) {
    const labels = [];
    for (const fix of neighboursOf(selected).filter((one) => one !== selected)) {
      const [x, y, text] = [this.px(fix) + 8, this.py(fix) - 7, sayOffset(fix, selected)];
      const near = labels.find((label) => Math.abs(label.x - x) < 32 && Math.abs(label.y - y) < 13);
      if (near) near.text += ` ${text}`;
      else labels.push({ x, y, text });
    }
    Object.assign(pen, {
      font: `bold ${FONT}`,
      strokeStyle: "white",
      lineWidth: 3,
      fillStyle: INK,
    });
    for (const { x, y, text } of labels) (pen.strokeText(text, x, y), pen.fillText(text, x, y));
  }

  /** Draw a fix's error: a circle, and the ellipse that its tag gave. */
  paintError(pen, fix) {
    const pixelsAMetre = this.scale / (METRES_A_DEGREE * Math.cos(fix.lat * RADIANS));
    const radiusM = detail(fix, "error_95_m") ?? detail(fix, "error_m");
    const ellipse = ["semi_major_m", "semi_minor_m", "ellipse_deg"].map((name) =>
      detail(fix, name),
    );
    for (const [majorM, minorM, bearing] of [[radiusM, radiusM, 0], ellipse]) {
      if (!majorM || !minorM || bearing === undefined) continue;
      const radii = [minorM * pixelsAMetre, majorM * pixelsAMetre];
      pen.beginPath();
      pen.ellipse(this.px(fix), this.py(fix), ...radii, bearing * RADIANS, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "#56b4e9", lineWidth: 2 }).stroke();
    }
  }

  /** Where to mark a fix. Until the reader looks closer, far ones are held at the map's edge. */
  onEdgeIfFar(fix) {
    const [x, y, midX, midY] = [this.px(fix), this.py(fix), this.width / 2, this.height / 2];
    if (this.holds(x, y) || review.period || this.scale > this.fittedScale) return [x, y];
    const reach = (offset, half) => (half - EDGE_PX) / Math.abs(offset);
    const share = Math.min(reach(x - midX, midX), reach(y - midY, midY));
    return [midX + (x - midX) * share, midY + (y - midY) * share];
  }
}
