// esbuild follows no file URL, so one model is told where its files are, and the other holds them.
import * as affine from "./affine/index.js";
import wasm from "./affine/model.wasm";
import weights from "./affine/weights.bin";
import { runEveryWay, show } from "./check.js";
import * as product from "./inline/index.js";

const files = { affine: { wasm, weights, script: "../affine/worker.js" } };
show(() => runEveryWay({ affine, product }, (name) => files[name]));
