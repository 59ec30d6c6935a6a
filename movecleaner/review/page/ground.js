// What lies under the tracks: land and a graticule, or the tiles of a base map.

const TILE_PX = 256;
const LABEL_GAP_PX = 10;
const SMALLEST_ISLAND_PX = 2;

const mercatorY = (lat) => Math.asinh(Math.tan(clamp(lat, -89.99, 89.99) * RADIANS)) / RADIANS;
const latitudeAt = (y) => Math.atan(Math.sinh(y * RADIANS)) / RADIANS;

class Ground {
  baseMap = null;
  tiles = new Map();

  constructor(map, land) {
    Object.assign(this, { map, land });
    this.near = this.outlines(land.near, 0);
    this.world = [-360, 0, 360].flatMap((shift) => this.outlines(land.world, shift));
  }

  /** Each ring as two paths, and its bounds. */
  outlines(rings, shift) {
    return rings.map((ring) => {
      const [lon, lat] = ring.map((steps) => summed(steps).map((n) => n * this.land.stepDeg));
      const [x, y] = [lon.map((degrees) => degrees + shift), lat.map(mercatorY)];
      const isOnSeam = (n) => Math.abs(around(x[n], 180) - 180) < 1e-6;
      const fill = new Path2D(),
        coast = new Path2D();
      x.forEach((_, n) => {
        fill.lineTo(x[n], y[n]);
        coast[isOnSeam(n) && isOnSeam(n - 1) ? "moveTo" : "lineTo"](x[n], y[n]);
      });
      const [[west, east], [south, north]] = [x, y].map(extent);
      return { fill, coast, west, south, east, north };
    });
  }

  /** Drawing only what is in view, and larger than a pixel, keeps a drag smooth. */
  isVisible({ west, south, east, north }) {
    const view = this.map.boxOf();
    const isInView =
      east > view.west && west < view.east && north > view.south && south < view.north;
    return isInView && (east - west + north - south) * this.map.scale > SMALLEST_ISLAND_PX;
  }

  use(baseMap) {
    Object.assign(this, { baseMap, hasFailed: false });
    this.tiles.clear();
    this.map.redraw();
  }

  paint(pen) {
    const { map, land, baseMap } = this;
    const showsLand = map.width * map.metresAPixel >= land.narrowestM;
    if (showsLand) this.paintLand(pen);
    this.paintGraticule(pen);
    if (baseMap) this.paintTiles(pen);
    const credit = baseMap?.credit ?? (showsLand ? land.credit : "");
    byId("credit").textContent = (this.hasFailed ? "Some tiles did not load. " : "") + credit;
  }

  /** The fine coast takes the place of the coarse one within the study's area. */
  paintLand(pen) {
    const { map } = this,
      { colours, frame } = this.land;
    const [west, east] = [frame[0], frame[2]],
      [south, north] = [frame[1], frame[3]].map(mercatorY);
    const inset = 1 / map.scale + this.land.stepDeg; // Hides the edges where the land was cut.
    const draw = (rings) => {
      const fill = new Path2D(),
        coast = new Path2D();
      for (const ring of rings.filter((one) => this.isVisible(one))) {
        fill.addPath(ring.fill);
        coast.addPath(ring.coast);
      }
      Object.assign(pen, { fillStyle: colours.sea }).fillRect(-720, -360, 1440, 720);
      Object.assign(pen, { fillStyle: colours.land }).fill(fill);
      Object.assign(pen, { strokeStyle: colours.coast, lineWidth: 1 / map.scale }).stroke(coast);
    };
    pen.save();
    pen.transform(map.scale, 0, 0, -map.scale, map.xAt(0), map.yAt(0));
    const view = map.boxOf();
    if (view.west < west || view.east > east || view.south < south || view.north > north)
      draw(this.world);
    pen.beginPath();
    pen.rect(west + inset, south + inset, east - west - 2 * inset, north - south - 2 * inset);
    pen.clip();
    draw(this.near);
    pen.restore();
  }

  paintGraticule(pen) {
    const { width, height, scale } = this.map,
      { west, south, north } = this.map.boxOf();
    const step = Math.min(roundStep(110 / scale), 30);
    let free = 60; // Where the next label may start, clear of the others.
    pen.fillStyle = SOFT;
    for (let lon = Math.ceil(west / step) * step; ; lon += step) {
      const x = Math.round((lon - west) * scale) + 0.5;
      if (!(x < width)) break;
      strokeLine(pen, GRID, x, 0, x, height);
      if (x < free) continue;
      const text = sayDegrees(around(lon, 0), "EW");
      pen.fillText(text, x + 4, 13);
      free = x + pen.measureText(text).width + LABEL_GAP_PX;
    }
    const [top, bottom] = [north, south].map(latitudeAt);
    const latStep = Math.min(roundStep(((top - bottom) * 90) / height), 30);
    free = height - 36;
    for (let lat = Math.ceil(bottom / latStep) * latStep; lat < top; lat += latStep) {
      const y = Math.round((north - mercatorY(lat)) * scale) + 0.5;
      strokeLine(pen, GRID, 0, y, width, y);
      if (y >= free || y < 14) continue;
      pen.fillText(sayDegrees(lat, "NS"), 5, y - 4);
      free = y - 2 * LABEL_GAP_PX;
    }
  }

  paintTiles(pen) {
    const { map } = this;
    const z = clamp(Math.round(Math.log2((map.scale * 360) / TILE_PX)), 0, this.baseMap.deepest);
    const count = 2 ** z,
      size = (map.scale * 360) / count;
    const [left, top] = [map.xAt(-180), map.yAt(180)];
    const rows = Math.min(count, (map.height - top) / size);
    for (let x = Math.floor(-left / size); left + x * size < map.width; x++) {
      for (let y = Math.max(Math.floor(-top / size), 0); y < rows; y++) {
        const tile = this.tile({ z, x: ((x % count) + count) % count, y });
        if (tile.naturalWidth)
          pen.drawImage(tile, left + x * size, top + y * size, size + 0.5, size + 0.5);
      }
    }
  }

  /** The page's only use of the network. */
  tile(place) {
    const src =
      this.baseMap.server + this.baseMap.path.replace(/{(\w)}/g, (_, axis) => place[axis]);
    if (!this.tiles.has(src)) {
      const onload = () => this.map.redraw();
      const onerror = () => ((this.hasFailed ||= this.tiles.has(src)), this.map.redraw());
      this.tiles.set(src, Object.assign(new Image(), { onload, onerror, src }));
    }
    return this.tiles.get(src);
  }
}
