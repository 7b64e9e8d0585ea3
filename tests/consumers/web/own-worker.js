import * as affine from "./affine/index.js";
import { runEach } from "./check.js";
import * as product from "./node_modules/product/index.js";

runEach({ affine, product }).catch(String).then(postMessage);
