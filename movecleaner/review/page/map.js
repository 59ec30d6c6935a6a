// The map, in Web Mercator so that tiles fit under it. Both x and y are in degrees of longitude.

const RADIANS = Math.PI / 180;
const METRES_A_DEGREE = 111320;
const TILE_PX = 256;
const SCALES = [0.5, 2e6]; // Pixels a degree: from the whole world to a few centimetres.
const SMALLEST_VIEW_DEG = 0.0005;
const EDGE_PX = 24;

const mercatorY = (lat) => Math.asinh(Math.tan(clamp(lat, -89.99, 89.99) * RADIANS)) / RADIANS;
const latitudeAt = (y) => Math.atan(Math.sinh(y * RADIANS)) / RADIANS;
const around = (lon, centre) => lon - 360 * Math.round((lon - centre) / 360);

function sayDegrees(value, sides) {
  const size = Number(Math.abs(value).toFixed(6));
  return `${size}°${size % 180 ? sides[Number(value < 0)] : ""}`;
}

class TrackMap extends Panel {
  baseMap = null;
  tiles = new Map();

  constructor(element, review) {
    super(element, review);
    this.credit = element.querySelector("#credit");
    this.x = review.lon.map((lon) => around(lon, review.data.centreLon));
    this.y = review.lat.map(mercatorY);
  }

  px(fix) {
    return this.width / 2 + (this.x[fix] - this.centreX) * this.scale;
  }
  py(fix) {
    return this.height / 2 - (this.y[fix] - this.centreY) * this.scale;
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
    let west = Infinity,
      east = -Infinity,
      south = Infinity,
      north = -Infinity;
    for (let fix = first; fix <= last; fix++) {
      if (!wanted(fix)) continue;
      [west, east] = [Math.min(west, this.x[fix]), Math.max(east, this.x[fix])];
      [south, north] = [Math.min(south, this.y[fix]), Math.max(north, this.y[fix])];
    }
    if (west > east) return this.frameFixes(first, last);
    const span = Math.max((east - west) / this.width, (north - south) / this.height);
    const scale = 0.78 / Math.max(span, SMALLEST_VIEW_DEG / this.height);
    this.look((west + east) / 2, (south + north) / 2, scale);
  }

  /** A click on a pointer at the edge brings its fix into view. */
  click(fix) {
    const isFar = fix !== null && !this.holds(this.px(fix), this.py(fix));
    this.review.set({ selected: fix, ...(isFar && { focus: [fix, fix] }) });
  }

  paint(pen, stride) {
    const { review } = this;
    this.baseMap ? this.paintTiles(pen) : this.paintGraticule(pen);
    for (const track of review.shownTracks) {
      pen.globalAlpha = review.period ? FADED : 1;
      this.paintTrack(pen, track, stride);
    }
    pen.globalAlpha = 1;
    for (const track of review.shownTracks) {
      if (!review.period || !review.standsOut(track)) continue;
      const part = this.partInPeriod(track);
      this.paintTrack(pen, part, part.stop - part.start < DRAFT_FIXES ? 1 : stride, true);
    }
    this.paintDetours(pen);
    this.paintMarkers(pen, stride, (fix) => this.onEdgeIfFar(fix));
    this.paintPointers(pen);
    this.paintScaleBar(pen);
  }

  partInPeriod(track) {
    let { start, stop } = track;
    while (start < stop && !this.review.isInPeriod(start)) start++;
    while (stop > start && !this.review.isInPeriod(stop - 1)) stop--;
    return { ...track, start, stop };
  }

  paintTrack(pen, track, stride, bold = false) {
    const colour = this.baseMap?.trackColour ?? track.colour;
    Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: bold ? 1.5 : 1 });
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
      if (last !== null && this.addStep(pen, last, fix) && ++steps % 50 === 0) {
        pen.stroke();
        pen.beginPath();
      }
      last = fix;
    }
    pen.stroke();
    this.paintDots(pen, track, stride, clamp(70 / Math.sqrt(visible * stride), 1.5, bold ? 5 : 3));
  }

  /** Add the line between two fixes to the path, unless it misses the view or wraps the world. */
  addStep(pen, from, to) {
    const x0 = this.px(from),
      y0 = this.py(from),
      x1 = this.px(to),
      y1 = this.py(to);
    if (Math.max(x0, x1) < 0 || Math.min(x0, x1) > this.width) return false;
    if (Math.max(y0, y1) < 0 || Math.min(y0, y1) > this.height) return false;
    if (Math.abs(this.x[to] - this.x[from]) > 180) return false;
    pen.moveTo(x0, y0);
    pen.lineTo(x1, y1);
    return true;
  }

  /** Join the selected fix to its neighbours as the tag recorded them. */
  paintDetours(pen) {
    const { review } = this;
    if (review.selected === null || review.kept[review.selected]) return;
    const [first, last] = review.withNeighbours(review.selected, review.selected, 1);
    pen.beginPath();
    for (let fix = first; fix < last; fix++) this.addStep(pen, fix, fix + 1);
    pen.setLineDash([5, 4]);
    const strokeStyle = this.baseMap?.trackColour ?? SOFT;
    Object.assign(pen, { strokeStyle, lineWidth: 1.2 }).stroke();
    pen.setLineDash([]);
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
      for (const [radius, turn] of [
        [17, 0],
        [10, 0.4],
        [10, -0.4],
      ]) {
        pen.lineTo(x + radius * Math.cos(angle + turn), y + radius * Math.sin(angle + turn));
      }
      pen.fill();
    }
  }

  paintGraticule(pen) {
    const west = this.centreX - this.width / 2 / this.scale;
    const north = this.centreY + this.height / 2 / this.scale;
    const step = Math.min(roundStep(110 / this.scale), 30);
    pen.fillStyle = SOFT;
    for (let lon = Math.ceil(west / step) * step; ; lon += step) {
      const x = Math.round((lon - west) * this.scale) + 0.5;
      if (!(x < this.width)) break;
      strokeLine(pen, GRID, x, 0, x, this.height);
      if (x > 60) pen.fillText(sayDegrees(around(lon, 0), "EW"), x + 4, 13);
    }
    const [top, bottom] = [north, north - this.height / this.scale].map(latitudeAt);
    const latStep = Math.min(roundStep(((top - bottom) * 90) / this.height), 30);
    for (let lat = Math.ceil(bottom / latStep) * latStep; lat < top; lat += latStep) {
      const y = Math.round((north - mercatorY(lat)) * this.scale) + 0.5;
      strokeLine(pen, GRID, 0, y, this.width, y);
      if (y < this.height - 36) pen.fillText(sayDegrees(lat, "NS"), 5, y - 4);
    }
  }

  paintScaleBar(pen) {
    const metresAPixel =
      (METRES_A_DEGREE * Math.cos(latitudeAt(this.centreY) * RADIANS)) / this.scale;
    const metres = roundStep(50 * metresAPixel),
      length = metres / metresAPixel;
    const text =
      metres < 1000 ? `${Number(metres.toPrecision(1))} m` : `${sayCount(metres / 1000)} km`;
    Object.assign(pen, { fillStyle: "#fffd" }).fillRect(6, this.height - 30, length + 12, 25);
    Object.assign(pen, { fillStyle: INK }).fillRect(12, this.height - 12, length, 2);
    pen.fillText(text, 12, this.height - 17);
  }

  useBaseMap(baseMap) {
    this.baseMap = baseMap;
    this.tiles.clear();
    this.credit.textContent = baseMap?.credit ?? "";
    this.redraw();
  }

  paintTiles(pen) {
    const z = clamp(Math.round(Math.log2((this.scale * 360) / TILE_PX)), 0, this.baseMap.deepest);
    const count = 2 ** z,
      size = (this.scale * 360) / count;
    const left = this.width / 2 - (this.centreX + 180) * this.scale;
    const top = this.height / 2 - (180 - this.centreY) * this.scale;
    for (let x = Math.floor(-left / size); left + x * size < this.width; x++) {
      for (
        let y = Math.max(Math.floor(-top / size), 0);
        y < count && top + y * size < this.height;
        y++
      ) {
        const tile = this.tile({ z, x: ((x % count) + count) % count, y });
        if (tile.naturalWidth)
          pen.drawImage(tile, left + x * size, top + y * size, size + 0.5, size + 0.5);
      }
    }
  }

  /** The page's only use of the network. */
  tile(place) {
    const src = this.baseMap.url.replace(/{(\w)}/g, (_, axis) => place[axis]);
    if (!this.tiles.has(src)) {
      const onload = () => this.redraw();
      const onerror = () => {
        if (this.tiles.has(src))
          this.credit.textContent = `Some tiles did not load. ${this.baseMap.credit}`;
      };
      this.tiles.set(src, Object.assign(new Image(), { onload, onerror, src }));
    }
    return this.tiles.get(src);
  }
}
