// What lies under the tracks on the map: land and a graticule, or the tiles of a base map.

const TILE_PX = 256;
const GRID_PX = 100; // Between two lines of the graticule, at least.
const WIDEST_GRID_DEG = 60;
const tiles = new Map(); // Pictures, by their address.
let hasTileFailed = false;

/** Each ring of land as a `path`, with its extent. */
function outlinesOf(rings, shift) {
  return rings.map((ring) => {
    const [lon, lat] = ring.map((steps) => summed(steps).map((n) => n * data.land.stepDeg));
    const points = lon.map((_, n) => [lon[n] + shift, mercatorY(lat[n])]);
    return { path: new Path2D(`M${points}`), x: extent(points, 0), y: extent(points, 1) };
  });
}
const worldLand = [-360, 0, 360].flatMap((shift) => outlinesOf(data.land.world, shift));
const nearLand = outlinesOf(data.land.near, 0);

function paintGround(pen) {
  const baseMap = data.baseMaps[byId("base-map").value];
  const showsLand = map.width * map.metresAPixel >= data.land.narrowestM;
  if (showsLand) paintLand(pen);
  paintGraticule();
  if (baseMap) paintTiles(pen, baseMap);
  const credit = baseMap?.credit ?? (showsLand ? data.land.credit : "");
  byId("credit").textContent = (hasTileFailed ? "Some tiles did not load. " : "") + credit;
}

/** The fine coast takes the place of the coarse one within the study's area. */
function paintLand(pen) {
  const { colours, frame, stepDeg } = data.land;
  const view = map.boxOf(0, 0, map.width, map.height);
  const draw = (outlines) => {
    const land = new Path2D(); // Only what is in view, which keeps a drag smooth.
    for (const { path, x, y } of outlines)
      if (x[1] > view.west && x[0] < view.east && y[1] > view.south && y[0] < view.north)
        land.addPath(path);
    Object.assign(pen, { fillStyle: colours.sea }).fillRect(-720, -360, 1440, 720);
    // The land goes over its coast, and so hides the seam at the antimeridian.
    Object.assign(pen, { strokeStyle: SOFT, lineWidth: 1 / map.scale }).stroke(land);
    Object.assign(pen, { fillStyle: colours.land }).fill(land);
  };
  pen.save();
  pen.transform(map.scale, 0, 0, -map.scale, map.xAt(0), map.yAt(0));
  draw(worldLand);
  const inset = 1 / map.scale + stepDeg; // Hides the edges where the land was cut.
  const [west, south] = [frame[0] + inset, mercatorY(frame[1]) + inset];
  pen.beginPath();
  pen.rect(west, south, frame[2] - inset - west, mercatorY(frame[3]) - inset - south);
  pen.clip();
  draw(nearLand);
  pen.restore();
}

function paintGraticule() {
  const { west, east, south, north } = map.boxOf(0, 0, map.width, map.height);
  const [bottom, top] = [south, north].map(latitudeAt);
  const stepFor = (degrees) => (degrees > 20 ? WIDEST_GRID_DEG : roundStep(degrees));
  // Labels are left out of the corners, where they would meet the other axis or the scale bar.
  for (const lon of multiples(stepFor(GRID_PX / map.scale), west, east)) {
    const x = map.xAt(lon);
    map.paintGridLine([x, 0, 1, map.height], x > 70 && sayDegrees(around(lon, 0), "EW"), x + 4, 13);
  }
  const closest = Math.cos(clamp(0, bottom, top) * RADIANS); // Parallels are so near the equator.
  for (const lat of multiples(stepFor((0.8 * GRID_PX * closest) / map.scale), bottom, top)) {
    const y = map.yAt(mercatorY(lat));
    const label = y > 14 && y < map.height - 36 && sayDegrees(lat, "NS");
    map.paintGridLine([0, y, map.width, 1], label, 5, y - 4);
  }
}

function paintTiles(pen, { server, path, deepest }) {
  const z = clamp(Math.round(Math.log2((map.scale * 360) / TILE_PX)), 0, deepest);
  const count = 2 ** z;
  const size = (map.scale * 360) / count;
  const [left, top] = [map.xAt(-180), map.yAt(180)];
  const rows = Math.min(count, (map.height - top) / size);
  for (let x = Math.floor(-left / size); left + x * size < map.width; x++) {
    for (let y = Math.max(Math.floor(-top / size), 0); y < rows; y++) {
      const place = { z, x: ((x % count) + count) % count, y };
      const tile = tileAt(server + path.replace(/{(\w)}/g, (_, axis) => place[axis]));
      if (tile.naturalWidth)
        pen.drawImage(tile, left + x * size, top + y * size, size + 0.5, size + 0.5);
    }
  }
}

/** The page's only use of the network. */
function tileAt(src) {
  const onload = () => map.redraw();
  const onerror = () => ((hasTileFailed ||= tiles.has(src)), map.redraw());
  if (!tiles.has(src)) tiles.set(src, make("img", { onload, onerror, src }));
  return tiles.get(src);
}

data.baseMaps.forEach(({ name }, n) => byId("base-map").add(new Option(`${name} (online)`, n)));
byId("base-map").onchange = () => {
  hasTileFailed = false;
  tiles.clear();
  map.redraw();
};
