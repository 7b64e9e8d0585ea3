import * as product from "product";
import * as affine from "./affine/index.js";
import { answerOf, runEveryWay } from "./check.js";

export const run = async () => ({
  ...(await runEveryWay({ affine, product })),
  ownWorker: await answerOf(new Worker(new URL("./own-worker.js", import.meta.url), { type: "module" })),
});
