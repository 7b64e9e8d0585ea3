// With no bundler.
import * as affine from "./affine/index.js";
import { answerOf, runEveryWay, show } from "./check.js";
import * as product from "./node_modules/product/index.js";

const report = await show(async () => {
  const audio = new OfflineAudioContext(1, 128, 48000);
  await audio.audioWorklet.addModule("worklet.js");
  const processorOptions = { affine: await affine.fetchFiles(), product: await product.fetchFiles() };
  const node = new AudioWorkletNode(audio, "check", { processorOptions });
  const [worklet, inlineWorklet, refusal] = await answerOf(node.port);
  return {
    ...(await runEveryWay({ affine, product })),
    ownWorker: await answerOf(new Worker("own-worker.js", { type: "module" })),
    worklet,
    inlineWorklet,
    refusal,
  };
});
if (location.search === "?post") await fetch("/", { method: "POST", body: JSON.stringify(report) });
