// Drawing the figures that a page carries, each as it comes into view. Plotly is loaded only then.

const COMMON = {
  font: { family: 'system-ui, "Noto Sans CJK SC", sans-serif', size: 12, color: "#4d5c53" },
  margin: { l: 40, r: 10, t: 8, b: 28 },
  paper_bgcolor: "#fff",
  showlegend: false,
  hovermode: "closest",
  dragmode: false, // a thumb must be able to scroll past
};
const AXIS = { gridcolor: "#e8ece6", zeroline: false, fixedrange: true, automargin: true };
const MOST_TILES = 64;
let plotly, watcher, drawn = [];

const load = (src) =>
  new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));

export function drawCharts(page, go) {
  watcher = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => draw(target, go)),
    { rootMargin: "300px" },
  );
  page.querySelectorAll("[data-figure]").forEach((box) => watcher.observe(box));
}

export function removeCharts() {
  watcher?.disconnect();
  drawn.splice(0).forEach((box) => Plotly.purge(box));
}

async function draw(box, go) {
  watcher.unobserve(box);
  await (plotly ??= load(document.querySelector("[data-plotly]").dataset.plotly));
  if (!box.isConnected) return;
  const { data, layout, map } = JSON.parse(box.dataset.figure);
  const axes = { xaxis: { ...AXIS, ...layout.xaxis }, yaxis: { ...AXIS, ...layout.yaxis } };
  const buttons = map ? [["zoomIn2d", "zoomOut2d", "pan2d", "autoScale2d"]] : false;
  const config = { responsive: true, displaylogo: false, displayModeBar: Boolean(map), modeBarButtons: buttons, showTips: false };
  drawn.push(box);
  await Plotly.newPlot(box, data, { ...COMMON, ...layout, ...axes }, config);
  if (!box.isConnected) return;
  box.on("plotly_click", ({ points: [{ customdata }] }) => customdata && go(`/fruit?${new URLSearchParams({ id: customdata })}`));
  if (!map?.tiles) return;
  box.on("plotly_relayout", (change) => change.images || showTiles(box, map.tiles));
  showTiles(box, map.tiles);
}

// A map's coordinates are Web Mercator's, from 0 to 1 eastwards and from 0 to -1 southwards.
function showTiles(box, address) {
  const [west, east] = box.layout.xaxis.range, [south, north] = box.layout.yaxis.range;
  const z = Math.min(Math.max(Math.round(Math.log2(box.clientWidth / 256 / (east - west))), 0), 18), n = 2 ** z;
  const images = [], size = { sizex: 1 / n, sizey: 1 / n, xref: "x", yref: "y", sizing: "stretch", layer: "below" };
  for (let x = Math.max(Math.floor(west * n), 0); x < Math.min(east * n, n); x++)
    for (let y = Math.max(Math.floor(-north * n), 0); y < Math.min(-south * n, n); y++)
      images.push({ source: address.replace("{z}", z).replace("{x}", x).replace("{y}", y), x: x / n, y: -y / n, ...size });
  Plotly.relayout(box, { images: images.slice(0, MOST_TILES) });
}
