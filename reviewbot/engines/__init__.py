"""One module an engine, behind one narrow protocol."""
