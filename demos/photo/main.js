import { bar, download, element, find, inMilliseconds, latestOnly, onFiles, onProgress, say } from "../page.js";
import { load } from "./model/index.js";

// A phone's canvas cannot hold all of its camera's pixels.
const LONGEST_SIDE = 1024;

const canvas = find("photo", HTMLCanvasElement);
const results = find("results", HTMLOListElement);
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
/** @type {Promise<[import("./model/index.js").WorkerModel, string[]]>} */
const loading = Promise.all([load({ worker: true, onProgress }), download("classes.json").then((file) => file.json())]);
const inTurn = latestOnly();

/**
 * @param {string} name
 * @param {Blob} file
 */
async function paint(name, file) {
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${name} is not an image that this browser can decode. Try a JPEG, PNG or WebP file.`);
  });
  const scale = Math.min(1, LONGEST_SIDE / Math.max(image.width, image.height));
  const [width, height] = [image.width, image.height].map((side) => Math.ceil(side * scale));
  Object.assign(canvas, { width, height, ariaLabel: name });
  // What is transparent would otherwise count as black.
  Object.assign(pen, { fillStyle: "white", imageSmoothingQuality: "high" });
  pen.fillRect(0, 0, width, height);
  pen.drawImage(image, 0, 0, width, height);
  image.close();
  return pen.getImageData(0, 0, width, height);
}

/**
 * @param {string} name
 * @param {Blob} file
 */
async function classify(name, file) {
  const { data, width, height } = await paint(name, file);
  results.replaceChildren();
  const [model, names] = await loading;
  const start = performance.now();
  const { chances, classes } = await model.run({ pixels: { data, dims: [height, width, 4] } });
  say(`${name}: ${width} × ${height} pixels in ${inMilliseconds(performance.now() - start)}.`);
  const items = Array.from(chances.data, (chance, rank) => {
    const label = element("span", {}, names[Number(classes.data[rank])].split(",")[0]);
    return element(
      "li",
      { className: "row" },
      label,
      element("small", {}, `${(100 * chance).toFixed(1)}%`),
      bar(chance),
    );
  });
  results.replaceChildren(...items);
}

const samples = [...find("samples", HTMLElement).querySelectorAll("button")];
for (const button of samples) {
  button.onclick = () => inTurn(async () => classify(button.value, await (await download(button.value)).blob()));
}
onFiles(([file]) => inTurn(() => classify(file.name, file)));
samples[0].click();
