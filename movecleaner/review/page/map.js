// The map, in Web Mercator so that tiles fit under it. Both x and y are in degrees of longitude.

const SCALES = [0.5, 2e6]; // Pixels a degree: from the whole world to a few centimetres.
const SMALLEST_VIEW_DEG = 0.0005;
const EDGE_PX = 24;
const ARROW_PX = 7,
  SHORTEST_ARROWED_PX = 22, // Of a step.
  MOST_ARROWED_FIXES = 300;

class TrackMap extends Panel {
  constructor(element, review) {
    super(element, review);
    this.ground = new Ground(this, review.data.land);
    this.x = review.lon.map((lon) => around(lon, review.data.centreLon));
    this.y = review.lat.map(mercatorY);
  }

  xAt(x) {
    return this.width / 2 + (x - this.centreX) * this.scale;
  }
  yAt(y) {
    return this.height / 2 - (y - this.centreY) * this.scale;
  }
  px(fix) {
    return this.xAt(this.x[fix]);
  }
  py(fix) {
    return this.yAt(this.y[fix]);
  }
  /** The x and y within two corners, given in pixels: by default, those of the map. */
  boxOf(x0 = 0, y0 = 0, x1 = this.width, y1 = this.height) {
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
    const scale = clamp(this.scale * factor, ...SCALES),
      shift = 1 / this.scale - 1 / scale;
    const dx = x - this.width / 2,
      dy = y - this.height / 2;
    this.look(this.centreX + dx * shift, this.centreY - dy * shift, scale);
  }

  /** Frame those fixes from `first` to `last` that are `wanted`, or else all of them. */
  frameFixes(first, last, wanted = () => true) {
    const extentOf = (axis) =>
      extent(axis.subarray(first, last + 1).filter((_, n) => wanted(first + n)));
    const [[west, east], [south, north]] = [this.x, this.y].map(extentOf);
    if (west > east) return this.frameFixes(first, last);
    const span = Math.max((east - west) / this.width, (north - south) / this.height);
    const scale = 0.78 / Math.max(span, SMALLEST_VIEW_DEG / this.height);
    this.look((west + east) / 2, (south + north) / 2, scale);
  }

  /** A click on a pointer at the edge brings its fix into view. */
  click(fix) {
    const isFar = fix !== null && !this.holds(this.px(fix), this.py(fix));
    this.review.set({ selection: null, selected: fix, ...(isFar && { focus: [fix, fix] }) });
  }

  grab(fromX, fromY, selects) {
    if (!selects) return null;
    return (toX, toY) => {
      const { west, south, east, north } = this.boxOf(fromX, fromY, toX, toY);
      const { x, y } = this;
      const isInside = (fix) =>
        x[fix] >= west && x[fix] <= east && y[fix] >= south && y[fix] <= north;
      selectArea(this.review, { west, south, east, north }, isInside);
    };
  }

  paintSelection(pen) {
    this.paintSelected(pen);
    if (!this.review.selection.box) return;
    const { west, south, east, north } = this.review.selection.box;
    pen.beginPath();
    const [left, top] = [this.xAt(west), this.yAt(north)];
    pen.rect(left, top, this.xAt(east) - left, this.yAt(south) - top);
    Object.assign(pen, { fillStyle: SELECTED, strokeStyle: ACCENT, lineWidth: 1 }).fill();
    pen.stroke();
  }

  paint(pen, stride) {
    const { review } = this;
    this.ground.paint(pen);
    const boldParts = this.boldSpans().map((span) => {
      const [start, stop] = review.fixes.range(span);
      return { ...span.track, start, stop };
    });
    pen.globalAlpha = review.period || boldParts.length ? FADED : 1;
    for (const track of review.shownTracks) this.paintTrack(pen, track, stride);
    pen.globalAlpha = 1;
    for (const part of boldParts)
      this.paintTrack(pen, part, part.stop - part.start < DRAFT_FIXES ? 1 : stride, true);
    this.paintWay(pen);
    this.paintError(pen);
    this.paintMarkers(pen, stride, (fix) => this.onEdgeIfFar(fix));
    this.paintOrder(pen);
    this.paintPointers(pen);
    this.paintScaleBar(pen);
  }

  boldSpans() {
    const { review } = this;
    if (!review.period) return review.newFixes;
    const [time, until] = review.period;
    const tracks = review.shownTracks.filter((track) => review.standsOut(track));
    return tracks.map((track) => ({ track, time, until }));
  }

  paintTrack(pen, track, stride, bold = false) {
    const { colour } = track;
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: bold ? 1.5 : 1 });
    const withArrows = bold && track.stop - track.start <= MOST_ARROWED_FIXES;
    let last = null,
      steps = 0,
      visible = 0;
    pen.beginPath();
    for (let fix = track.start; fix < track.stop; fix += stride) {
      if (!this.review.kept[fix]) continue;
      const x = this.px(fix),
        y = this.py(fix);
      visible += this.holds(x, y);
      if (last !== null && Math.abs(x - this.px(last)) + Math.abs(y - this.py(last)) < 1.5)
        continue;
      // One long, tangled path is far slower to stroke than many short ones.
      if (last !== null && this.addStep(pen, last, fix, withArrows) && ++steps % 50 === 0) {
        pen.stroke();
        pen.beginPath();
      }
      last = fix;
    }
    pen.stroke();
    this.paintDots(pen, track, stride, clamp(70 / Math.sqrt(visible * stride), 1.5, bold ? 5 : 3));
  }

  /** Add the line between two fixes to the path, unless it misses the view or wraps the world. */
  addStep(pen, from, to, withArrow) {
    const x0 = this.px(from),
      y0 = this.py(from),
      x1 = this.px(to),
      y1 = this.py(to);
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > this.width) return false;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > this.height) return false;
    if (Math.abs(this.x[to] - this.x[from]) > 180) return false;
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    if (withArrow && Math.hypot(x1 - x0, y1 - y0) >= SHORTEST_ARROWED_PX) {
      // Short of the middle, where the arrows out and back would meet.
      const [x, y] = [x0 + 0.4 * (x1 - x0), y0 + 0.4 * (y1 - y0)],
        angle = Math.atan2(y0 - y1, x0 - x1);
      for (const turn of [-0.5, 0.5]) {
        pen.moveTo(x, y);
        pen.lineTo(x + ARROW_PX * Math.cos(angle + turn), y + ARROW_PX * Math.sin(angle + turn));
      }
    }
    return true;
  }

  /** Show the way through the selected fix as the tag recorded it, dashed where it was removed. */
  paintWay(pen) {
    const { review } = this;
    for (const fix of neighboursOf(review, review.selected).slice(1)) {
      pen.beginPath();
      this.addStep(pen, fix - 1, fix, true);
      pen.setLineDash(review.kept[fix - 1] && review.kept[fix] ? [] : [7, 4]);
      Object.assign(pen, { strokeStyle: INK, lineWidth: 2 }).stroke();
    }
    pen.setLineDash([]);
  }

  /** Number the selected fix's neighbours, as in its table. Those at one spot share a label. */
  paintOrder(pen) {
    const { selected } = this.review,
      labels = [];
    for (const fix of neighboursOf(this.review, selected).filter((one) => one !== selected)) {
      const [x, y] = [this.px(fix) + 8, this.py(fix) - 7];
      const near = labels.find((label) => Math.abs(label.x - x) < 32 && Math.abs(label.y - y) < 13);
      if (near) near.text += ` ${sayOffset(fix - selected)}`;
      else labels.push({ x, y, text: sayOffset(fix - selected) });
    }
    pen.font = `bold ${FONT}`;
    Object.assign(pen, { strokeStyle: "white", lineWidth: 3, fillStyle: INK });
    for (const { x, y, text } of labels) (pen.strokeText(text, x, y), pen.fillText(text, x, y));
    pen.font = FONT;
  }

  /** Draw the selected fix's error: a circle, and the ellipse that its tag gave. */
  paintError(pen) {
    const { review } = this,
      fix = review.selected;
    if (fix === null) return;
    const pixelsAMetre = this.scale / (METRES_A_DEGREE * Math.cos(review.lat[fix] * RADIANS));
    const detail = (name) => review.detail(name, fix);
    const radiusM = detail("error_95_m") ?? detail("error_m");
    const ellipse = ["semi_major_m", "semi_minor_m", "ellipse_deg"].map(detail);
    for (const [majorM, minorM, bearing] of [[radiusM, radiusM, 0], ellipse]) {
      if (!majorM || !minorM || bearing === undefined) continue;
      pen.beginPath();
      const radii = [minorM * pixelsAMetre, majorM * pixelsAMetre];
      pen.ellipse(this.px(fix), this.py(fix), ...radii, bearing * RADIANS, 0, 2 * Math.PI);
      Object.assign(pen, { strokeStyle: "#56b4e9", lineWidth: 2 }).stroke();
    }
  }

  /** Where to mark a fix. Until the reader looks closer, far ones are held at the map's edge. */
  onEdgeIfFar(fix) {
    const x = this.px(fix),
      y = this.py(fix),
      midX = this.width / 2,
      midY = this.height / 2;
    if (this.holds(x, y) || this.review.period || this.scale > this.fittedScale) return [x, y];
    const share = Math.min(
      (midX - EDGE_PX) / Math.abs(x - midX),
      (midY - EDGE_PX) / Math.abs(y - midY),
    );
    return [midX + (x - midX) * share, midY + (y - midY) * share];
  }

  paintPointers(pen) {
    pen.fillStyle = SOFT;
    for (const [fix, x, y] of this.markers) {
      if (this.holds(this.px(fix), this.py(fix))) continue;
      const angle = Math.atan2(this.py(fix) - y, this.px(fix) - x);
      pen.beginPath();
      for (const turn of [0, 0.4, -0.4]) {
        const radius = turn ? 10 : 17;
        pen.lineTo(x + radius * Math.cos(angle + turn), y + radius * Math.sin(angle + turn));
      }
      pen.fill();
    }
  }

  paintScaleBar(pen) {
    const { metresAPixel } = this;
    const metres = roundStep(50 * metresAPixel),
      length = metres / metresAPixel;
    Object.assign(pen, { fillStyle: "#fffd" }).fillRect(6, this.height - 30, length + 12, 25);
    Object.assign(pen, { fillStyle: INK }).fillRect(12, this.height - 12, length, 2);
    pen.fillText(sayMetres(metres), 12, this.height - 17);
  }
}
