"""Notebooks as Jupyter writes them."""

import json


def code(source, output=None):
    outputs = [{"name": "stdout", "output_type": "stream", "text": [output]}] if output else []
    lines = source.splitlines(keepends=True)
    return {"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": outputs, "source": lines}


def markdown(source):
    return {"cell_type": "markdown", "metadata": {}, "source": source.splitlines(keepends=True)}


def notebook(*cells, indent=1):
    metadata = {"kernelspec": {"name": "python3"}}
    document = {"cells": list(cells), "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(document, indent=indent) + "\n"


def line_of(text, piece):
    """The number of the first line that holds the piece."""
    return next(number for number, line in enumerate(text.split("\n"), 1) if piece in line)
