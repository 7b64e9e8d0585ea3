import * as affine from "./affine/index.js";
import { runEach } from "./check.js";
import * as inline from "./inline/index.js";
import * as product from "./node_modules/product/index.js";

class Check extends AudioWorkletProcessor {
  constructor({ processorOptions: files }) {
    super();
    const runs = [
      runEach({ affine, product }, (name) => files[name]),
      runEach({ affine, product: inline }, (name) => (name === "affine" ? files.affine : {})),
      affine.load(),
    ];
    Promise.all(runs.map((run) => run.catch(String))).then((results) => this.port.postMessage(results));
  }

  process() {
    return true;
  }
}

registerProcessor("check", Check);
