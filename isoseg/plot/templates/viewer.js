// The map over the image. It is painted from class values, so it follows the legend.

async function startViewer() {
  const [viewer, canvas, swipe] = ["viewer", "map", "swipe"].map(byId);
  viewer.classList.toggle("enlarged", canvas.width < viewer.clientWidth);
  if (swipe) {
    swipe.oninput = () => viewer.style.setProperty("--swipe", `${swipe.value}%`);
    swipe.oninput();
  }

  const packed = Uint8Array.from(atob(data.pixels), (letter) => letter.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  const codes = new Uint8Array(await new Response(stream).arrayBuffer());
  const classesByCode = new Map(data.codes.map((code, i) => [code, data.classes[i]]));
  const picture = new ImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(picture.data.buffer);

  addView(() => {
    const channels = new Uint8Array(4 * 256);
    for (const [code, { value, color }] of classesByCode) {
      const rgb = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
      channels.set(isFaded(value) ? veil() : [...rgb, 255], 4 * code);
    }
    const palette = new Uint32Array(channels.buffer);
    for (let i = 0; i < codes.length; i++) pixels[i] = palette[codes[i]];
    canvas.getContext("2d").putImageData(picture, 0, 0);
  });

  viewer.onpointermove = (event) => {
    const box = canvas.getBoundingClientRect();
    const column = Math.floor(((event.clientX - box.left) / box.width) * canvas.width);
    const row = Math.floor(((event.clientY - box.top) / box.height) * canvas.height);
    const item = classesByCode.get(codes[row * canvas.width + column]);
    byId("pointed").textContent = item ? `Under the pointer: ${caption(item)}` : "";
  };
  viewer.onpointerleave = () => (byId("pointed").textContent = "");
  viewer.classList.add("ready");
}

// Over the other classes: dark around a light class, and light around a dark one.
function veil() {
  const green = parseInt(classes.get(highlighted[0]).color.slice(3, 5), 16);
  return green > 160 ? [20, 24, 30, 200] : [255, 255, 255, 200];
}

startViewer();
