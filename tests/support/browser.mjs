// Serves a folder on loopback and runs its jobs.json in one page: browser.mjs FOLDER chromium|firefox.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const [folder, name] = process.argv.slice(2);
const roots = {
  support: fileURLToPath(new URL(".", import.meta.url)),
  peer: fileURLToPath(new URL("../../node_modules/onnxruntime-web/dist", import.meta.url)),
  work: folder,
};
const types = { ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm" };

const server = createServer(async (request, response) => {
  if (request.method === "POST") return server.emit("results", await text(request), response.end());
  // Isolation gives the page a precise clock, and threads.
  response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
  response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  const [, root, ...path] = new URL(request.url, "http://localhost").pathname.split("/");
  response.setHeader(
    "Content-Type",
    root === "" ? "text/html" : (types[extname(request.url)] ?? "application/octet-stream"),
  );
  try {
    response.end(
      root === ""
        ? '<!doctype html><script type="module" src="/support/page.mjs"></script>'
        : await readFile(join(roots[root], ...path)),
    );
  } catch {
    response.writeHead(404).end();
  }
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

/** Each opens a page, and gives the way to close the browser. */
const launchers = {
  async chromium(url) {
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
    await (await browser.newPage()).goto(url, { waitUntil: "commit" });
    return () => browser.close();
  },
  async firefox(url) {
    const profile = await mkdtemp(join(folder, "profile"));
    const browser = spawn("firefox-esr", ["--headless", "--no-remote", "--profile", profile, url], { stdio: "ignore" });
    return () => (browser.kill(), once(browser, "exit"));
  },
};

const finished = once(server, "results");
const close = await launchers[name](`http://127.0.0.1:${server.address().port}/`);
await writeFile(join(folder, "results.json"), (await finished)[0]);
await close();
server.closeAllConnections();
server.close();
