"""The browser host: the Python that runs in the live site's web worker, under Pyodide."""
