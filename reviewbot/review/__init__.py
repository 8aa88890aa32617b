"""The review of a change. `pipeline.py` lists its steps.

Other packages import only `public` and `request`, and the commands `merge` and `doctor` their own modules,
`imported` and `diagnosis`.
"""
