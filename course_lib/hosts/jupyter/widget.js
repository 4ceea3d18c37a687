// The anywidget module: a panel whose events go to a kernel, in JupyterLab, Notebook 7 and Voilà.

const KERNEL_STOPPED_MESSAGE = document.body.dataset.voila
  ? "Python has stopped, so this no longer responds. Start the lecture again, and reload the page."
  : "The kernel has stopped, so this no longer responds. Choose Kernel → Restart Kernel and Run All Cells.";
const DISCONNECTED_MESSAGE = "The server is not answering, so this does not respond. If it has stopped, start it again.";

/** Return the connection to the kernel that all the panels of the widget `model` share. */
async function connectToKernel(model) {
  // `model` is anywidget's proxy, which has no comm. The manager returns ipywidgets' own model.
  const manager = model.widget_manager;
  const { comm } = await manager.get_model(model.get("own_model_id"));
  const connection = { view: { ...model.get("view") }, panels: new Set(), pendingRequests: [] };
  // Listen on the comm itself: anywidget drops every message for a model that took 2 s to initialize.
  comm?.on_msg(({ content: { data }, buffers }) => {
    if (data.method !== "custom") return;
    const reply = data.content;
    if (reply.font) {
      document.fonts.add(new FontFace("STIX Two Math", buffers[0]));
      return;
    }
    Object.assign(connection.view, reply.view);
    const request = connection.pendingRequests.shift();
    for (const panel of connection.panels) {
      if (reply.view && panel !== request?.panel) panel.applyView(reply.view);
    }
    request?.resolve(reply);
  });

  const { kernel } = manager;
  let isKernelDead = false;
  const updateStatus = () => {
    if (comm && !kernel) return;
    isKernelDead ||= !comm || kernel.isDisposed || /dead|restarting|terminating/.test(kernel.status);
    if (isKernelDead || kernel.connectionStatus !== "connected") {
      connection.pendingRequests = [];
      for (const panel of connection.panels) panel.stop(isKernelDead ? KERNEL_STOPPED_MESSAGE : DISCONNECTED_MESSAGE);
    } else {
      for (const panel of connection.panels) if (panel.isStopped) panel.resume();
    }
  };
  const signals = [kernel?.statusChanged, kernel?.connectionStatusChanged, kernel?.disposed];
  signals.forEach((signal) => signal?.connect(updateStatus));
  const close = () => signals.forEach((signal) => signal?.disconnect(updateStatus));
  return Object.assign(connection, { rendermime: manager.rendermime, updateStatus, close });
}

/** Open a clicked link to a notebook through Jupyter's link handler, which avoids a page load. */
async function openNotebookLink(event, rendermime) {
  const href = event.target.closest("a")?.getAttribute("href");
  const [, path, fragment] = href?.match(/^([^:#]+\.ipynb)(#.*)?$/) ?? [];
  if (!path || !rendermime?.linkHandler) return;
  event.preventDefault();
  const anchor = document.createElement("a");
  rendermime.linkHandler.handleLink(anchor, decodeURI(await rendermime.resolver.resolveUrl(path)), fragment);
  anchor.click();
}

export default () => {
  let connection;
  return {
    async initialize({ model }) {
      connection = await connectToKernel(model);
      return connection.close;
    },
    render({ model, el }) {
      el.innerHTML = model.get("frame");
      el.onclick = (event) => openNotebookLink(event, connection.rendermime);
      const sendRequest = (event) =>
        new Promise((resolve) => {
          connection.pendingRequests.push({ panel, resolve });
          model.send(event);
        });
      const panel = new PanelController(el.firstChild, sendRequest);
      panel.applyView(connection.view);
      connection.panels.add(panel);
      connection.updateStatus();
      if (el.querySelector("math") && !window.sgdFont) {
        window.sgdFont = true;
        model.send({ type: "font" });
      }
      return () => {
        panel.dispose();
        connection.panels.delete(panel);
      };
    },
  };
};
