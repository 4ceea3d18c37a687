// Run by Node during an export, beside the site's runtime files. Each line of stdin is a request for
// hosts/browser/probe.py, and each line of stdout is `{result}` or `{error}`.

import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { gunzipSync } from "node:zlib";
import createPyodideModule from "./pyodide.asm.js";
import { loadPyodide } from "./pyodide.js";

const indexURL = `${import.meta.dirname}/`;
const writeLine = (line) => new Promise((resolve) => process.stdout.write(`${line}\n`, resolve));
const discardOutput = () => {};
console.log = console.error;

try {
  const streams = { stdin: () => null, stdout: discardOutput, stderr: discardOutput };
  const python = await loadPyodide({ indexURL, createPyodideModule, env: PYTHON_ENVIRONMENT, ...streams });
  const readPack = (name) => parsePack(new Uint8Array(gunzipSync(readFileSync(indexURL + name))));
  installPackages(python, ["packages.pack", "course.pack"].flatMap(readPack));
  const probe = python.pyimport("course_lib.hosts.browser.probe").Probe();
  await writeLine('{"result": null}');

  let runCount = 0;
  for await (const line of createInterface({ input: process.stdin })) {
    const { files, ...request } = JSON.parse(line);
    if (files) {
      const directory = (request.arguments.data_directory = `/notebooks/${runCount++}`);
      python.FS.mkdirTree(directory);
      for (const [path, content] of Object.entries(files)) {
        writeFile(python, `${directory}/${path}`, new Uint8Array(Buffer.from(content, "base64")));
      }
    }
    await writeLine(`{"result": ${probe.handle_request(JSON.stringify(request))}}`);
  }
} catch (error) {
  await writeLine(JSON.stringify({ error: `${error.message ?? error}`.trim().split("\n").slice(-4).join("\n") }));
}
process.exit();
