// On the server.
import * as product from "product";
import * as affine from "../../affine/index.js";
import { runEach } from "../../check.js";

export const GET = async () => Response.json(await runEach({ affine, product }));
