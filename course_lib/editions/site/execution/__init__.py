"""Running a notebook for the site.

A kernel decides what the page shows (`kernel_run`), and Pyodide decides which cells can be live
(`browser_check`).
"""
