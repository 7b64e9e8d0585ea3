// Serves a folder on loopback and runs its jobs.json in one Chromium page: chromium.mjs FOLDER.
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const folder = process.argv[2];
const roots = {
  support: fileURLToPath(new URL(".", import.meta.url)),
  peer: fileURLToPath(new URL("../../node_modules/onnxruntime-web/dist", import.meta.url)),
  work: folder,
};
const types = { ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm" };

const server = createServer(async (request, response) => {
  // Isolation gives the page a precise clock.
  response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
  response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  const [, root, ...path] = new URL(request.url, "http://localhost").pathname.split("/");
  response.setHeader(
    "Content-Type",
    root === "" ? "text/html" : (types[extname(request.url)] ?? "application/octet-stream"),
  );
  try {
    response.end(root === "" ? "<!doctype html>" : await readFile(join(roots[root], ...path)));
  } catch {
    response.writeHead(404).end();
  }
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
try {
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${server.address().port}/`);
  const results = [];
  for (const job of JSON.parse(await readFile(join(folder, "jobs.json"), "utf8"))) {
    results.push(await page.evaluate(async (job) => (await import("/support/page.mjs")).run(job), job));
  }
  await writeFile(join(folder, "results.json"), `[${results.join(",")}]`);
} finally {
  await browser.close();
  server.close();
}
