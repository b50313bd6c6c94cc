"""Every way to fit a model. `registry.py` names them, and `pipeline.py` puts steps before one."""
