// The picture under zoom and pan. Regions are painted for each dot of the screen, so lines stay thin.

const MOST_DOTS = 1.2e6; // keeps a repaint within a frame or two on any screen
const MOST_ZOOM = 48;
const CLICK_SLACK = 5;
const rgba = (red, green, blue, alpha = 255) => ((alpha << 24) | (blue << 16) | (green << 8) | red) >>> 0;
const [LINE, SHADOW] = [rgba(255, 235, 0), rgba(0, 0, 0, 110)];
const [CHOSEN_LINE, CHOSEN_TINT] = [rgba(0, 255, 255), rgba(255, 255, 255, 45)];

class Viewer {
  /** `onPick` gets the index in the raster of a clicked pixel, or -1 outside the picture. */
  constructor(stage, width, height, onPick) {
    Object.assign(this, { stage, width, height, onPick, zoom: 1, left: 0, top: 0 });
    this.picture = stage.querySelector("img");
    this.canvas = stage.querySelector("canvas");
    stage.style.setProperty("--aspect", width / height);
    this.listen();
    this.resize();
    new ResizeObserver(() => this.resize()).observe(stage);
  }

  resize() {
    const { clientWidth, clientHeight } = this.stage;
    if (!clientWidth || !clientHeight) return;
    this.density = Math.min(devicePixelRatio, Math.sqrt(MOST_DOTS / (clientWidth * clientHeight)));
    this.canvas.width = Math.round(clientWidth * this.density);
    this.canvas.height = Math.round(clientHeight * this.density);
    this.dots = new ImageData(this.canvas.width, this.canvas.height);
    const wasWhole = !(this.zoom > this.leastZoom);
    this.leastZoom = Math.min(clientWidth / this.width, clientHeight / this.height);
    this.zoomBy(wasWhole ? 0 : 1);
  }

  /** Zoom about a point of the stage. A factor of 0 shows the whole picture. */
  zoomBy(factor, x = this.stage.clientWidth / 2, y = this.stage.clientHeight / 2) {
    const zoom = Math.max(this.leastZoom, Math.min(this.zoom * factor, MOST_ZOOM));
    const growth = zoom / this.zoom - 1;
    this.zoom = zoom;
    this.panBy((this.left - x) * growth, (this.top - y) * growth);
  }

  panBy(right, down) {
    const within = (offset, spare) => (spare >= 0 ? spare / 2 : Math.min(0, Math.max(offset, spare)));
    this.left = within(this.left + right, this.stage.clientWidth - this.width * this.zoom);
    this.top = within(this.top + down, this.stage.clientHeight - this.height * this.zoom);
    this.picture.style.transform = `translate(${this.left}px, ${this.top}px) scale(${this.zoom})`;
    this.picture.style.imageRendering = this.zoom > 2 ? "pixelated" : "auto";
    this.pending ||= requestAnimationFrame(() => {
      this.pending = 0;
      this.paint();
    });
  }

  pick(x, y) {
    const [column, row] = [(x - this.left) / this.zoom, (y - this.top) / this.zoom].map(Math.floor);
    const inside = column >= 0 && column < this.width && row >= 0 && row < this.height;
    this.onPick(inside ? row * this.width + column : -1);
  }

  listen() {
    const { stage } = this;
    const pointers = new Map();
    let travelled = 0;
    const place = (event) => {
      const box = stage.getBoundingClientRect();
      return [event.clientX - box.left, event.clientY - box.top];
    };
    const distance = (from, to) => Math.hypot(to[0] - from[0], to[1] - from[1]);
    stage.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      stage.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, place(event));
      travelled = pointers.size > 1 ? Infinity : 0;
    });
    stage.addEventListener("pointermove", (event) => {
      const [from, to] = [pointers.get(event.pointerId), place(event)];
      if (!from) return;
      const other = [...pointers.values()].find((point) => point !== from);
      pointers.set(event.pointerId, to);
      travelled += distance(from, to);
      if (other) this.zoomBy(distance(other, to) / (distance(other, from) || 1), ...other);
      else this.panBy(to[0] - from[0], to[1] - from[1]);
    });
    stage.addEventListener("pointerup", (event) => {
      if (pointers.delete(event.pointerId) && travelled < CLICK_SLACK) this.pick(...place(event));
    });
    stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    stage.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), ...place(event));
    }, { passive: false });
    const keys = {
      ArrowLeft: () => this.panBy(40, 0),
      ArrowRight: () => this.panBy(-40, 0),
      ArrowUp: () => this.panBy(0, 40),
      ArrowDown: () => this.panBy(0, -40),
      "+": () => this.zoomBy(1.5),
      "=": () => this.zoomBy(1.5),
      "-": () => this.zoomBy(1 / 1.5),
      Enter: () => this.pick(stage.clientWidth / 2, stage.clientHeight / 2),
      Escape: () => this.onPick(-1),
    };
    stage.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
  }

  /** Show a cut over `colours`, three bytes for each piece of `fillRaster`; without them, over the image. */
  show(cut, fillRaster, colours, hasLines, chosen) {
    const fills = new Uint32Array(colours ? colours.length / 3 : cut.regions.length);
    for (let i = 1; colours && i < fills.length; i++) {
      fills[i] = rgba(colours[3 * i], colours[3 * i + 1], colours[3 * i + 2]);
    }
    this.scene = { raster: cut.pieces.raster, regions: cut.regions, fillRaster, fills, hasLines, chosen };
    this.paint();
  }

  paint() {
    if (!this.scene || !this.dots) return;
    const { raster, regions, fillRaster, fills, hasLines, chosen } = this.scene;
    const { width, height } = this.dots;
    const dots = new Uint32Array(this.dots.data.buffer).fill(0);
    const source = (dot, offset) => Math.floor(((dot + 0.5) / this.density - offset) / this.zoom);
    const columns = new Int32Array(width).map((_, x) => source(x, this.left));
    const first = columns.findIndex((column) => column >= 0);
    const last = columns.findLastIndex((column) => column < this.width);
    const above = new Int32Array(width).fill(-1);
    for (let y = 0; y < height && first >= 0; y++) {
      const row = source(y, this.top);
      if (row < 0 || row >= this.height) continue;
      const start = row * this.width;
      let before = -1;
      for (let x = first, dot = y * width + first; x <= last; x++, dot++) {
        const region = regions[raster[start + columns[x]]];
        dots[dot] = fills[fillRaster[start + columns[x]]] || (region === chosen ? CHOSEN_TINT : 0);
        const acrossX = before !== region && before >= 0;
        if (acrossX || (above[x] !== region && above[x] >= 0)) {
          const neighbour = acrossX ? dot - 1 : dot - width;
          if (region === chosen || (acrossX ? before : above[x]) === chosen) {
            dots[dot] = dots[neighbour] = CHOSEN_LINE;
          } else if (hasLines) {
            dots[neighbour] = LINE;
            dots[dot] ||= SHADOW;
          }
        }
        before = above[x] = region;
      }
    }
    this.canvas.getContext("2d").putImageData(this.dots, 0, 0);
  }
}
