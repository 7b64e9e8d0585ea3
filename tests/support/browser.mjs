// Serves a folder on loopback and runs its jobs.json, or opens a page of it, until that posts its results:
// browser.mjs FOLDER chromium|firefox|webkit [PAGE].
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readSync } from "node:fs";
import { mkdtemp, open, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { cpus } from "node:os";
import { extname, join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const [folder, name, page = ""] = process.argv.slice(2);
const roots = {
  support: fileURLToPath(new URL(".", import.meta.url)),
  peer: fileURLToPath(new URL("../../node_modules/onnxruntime-web/dist", import.meta.url)),
  work: folder,
};
const types = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".wasm": "application/wasm",
};

// The server shares the processor with the browser, so it sends a length, as a static host does, and reuses its buffer.
async function send(file, response) {
  try {
    response.setHeader("Content-Length", (await file.stat()).size);
    const buffer = Buffer.allocUnsafe(1 << 20);
    for (let length; !response.destroyed && (length = readSync(file.fd, buffer));) {
      await new Promise((resolve) => response.write(buffer.subarray(0, length), resolve));
    }
    response.end();
  } finally {
    await file.close();
  }
}

// A new browser keeps a core busy for a second or two after it has opened the page.
async function quiet() {
  const [spanMs, mostBusyMs, mostSpans] = [500, 50, 20];
  const busy = () => cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
  for (let span = 0; span < mostSpans; span++) {
    const before = busy();
    await setTimeout(spanMs);
    if (busy() - before <= mostBusyMs) return;
  }
}

const server = createServer(async (request, response) => {
  if (request.url === "/quiet") return response.end(await quiet());
  if (request.method === "POST") return server.emit("results", await text(request), response.end());
  response.setHeader("Cache-Control", "no-store");
  // Isolation gives the page a precise clock, and threads.
  response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
  response.setHeader("Cross-Origin-Embedder-Policy", "require-corp");
  const [, root, ...path] = new URL(request.url, "http://localhost").pathname.split("/");
  response.setHeader(
    "Content-Type",
    root === "" ? "text/html" : (types[extname(path.at(-1) ?? "")] ?? "application/octet-stream"),
  );
  if (request.method === "PUT") return writeFile(join(folder, path[0]), request).then(() => response.end());
  try {
    if (root !== "") await send(await open(join(roots[root], ...path)), response);
    else response.end('<!doctype html><script type="module" src="/support/page.mjs"></script>');
  } catch {
    response.writeHead(404).end();
  }
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));

// No debugger is attached, since one would copy every download.
const profile = await mkdtemp(join(folder, "profile"));
const plain = ["--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-gpu"];
const [program, ...options] = {
  chromium: [process.env.CHROMIUM ?? "chromium", "--headless", "--no-sandbox", ...plain, `--user-data-dir=${profile}`],
  firefox: ["firefox-esr", "--headless", "--no-remote", "--profile", profile],
  // The browser of Debian's webkit2gtk-driver, which cannot do without a display.
  webkit: ["xvfb-run", "--auto-servernum", "sh", "-c", 'exec /usr/lib/*/webkit2gtk-4.1/MiniBrowser "$0"'],
}[name];
const url = `http://127.0.0.1:${server.address().port}/${page}`;
const browser = spawn(program, [...options, url], { stdio: "ignore", detached: true });
const ended = once(browser, "exit");
const results = await Promise.race([once(server, "results"), ended.then(() => undefined)]);
if (!results) throw new Error(`${program} ended early`);
await writeFile(join(folder, "results.json"), results[0]);
// A display removes its lock only if it is asked to end.
process.kill(-browser.pid, name === "webkit" ? "SIGTERM" : "SIGKILL");
await ended;
server.closeAllConnections();
server.close();
