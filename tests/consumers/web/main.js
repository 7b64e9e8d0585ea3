// For bundlers: one model is a folder of the project, and the other is a package in node_modules.
import { show } from "./check.js";
import { run } from "./bundled.js";

show(run);
