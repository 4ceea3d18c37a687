// Installs the packs that the export writes. The export prepends this to worker.js and probe.js.

// With a fixed hash seed, a set of strings has the order that the export checked.
const PYTHON_ENVIRONMENT = { PYTHONHASHSEED: "0" };

/** Return the path and bytes of each file in an inflated pack. */
function parsePack(bytes) {
  let offset = bytes.indexOf(10) + 1; // the first line is a JSON object of file sizes
  const sizes = JSON.parse(new TextDecoder().decode(bytes.subarray(0, offset)));
  return Object.entries(sizes).map(([path, size]) => {
    offset += size;
    return [path, bytes.subarray(offset - size, offset)];
  });
}

function writeFile(python, path, bytes) {
  python.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  python.FS.writeFile(path, bytes, { canOwn: true });
}

function installPackages(python, files) {
  const startup = python.pyimport("sitecustomize");
  for (const [path, bytes] of files) writeFile(python, `${startup.PACKAGES_DIRECTORY}/${path}`, bytes);
  startup.import_course();
}

