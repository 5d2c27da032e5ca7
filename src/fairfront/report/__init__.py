from pathlib import Path


def write_report(path, runs):
    pass


def write_figures(folder, runs, formats):
    return []
