"""gunicorn's settings. Naming this file also keeps it from running a `./gunicorn.conf.py`."""

import gc

accesslog = None  # Addresses hold recruiters' ids and participants' tokens.
control_socket_disable = True
keepalive = 5  # Also the time that a request's headers may take.
preload_app = True
threads = 16
worker_class = "study.server.worker.Worker"
worker_connections = 10_000


def pre_fork(_server: object, _worker: object) -> None:
    # Collecting the preloaded objects would give each worker its own copy of their memory.
    gc.freeze()
    # The usual 700 objects are fewer than one request makes.
    gc.set_threshold(20_000)
