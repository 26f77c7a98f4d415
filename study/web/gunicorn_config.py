"""gunicorn's settings. Naming this file also keeps it from running a `./gunicorn.conf.py`."""

accesslog = None  # Addresses hold recruiters' ids and participants' tokens.
control_socket_disable = True
keepalive = 5
preload_app = True
# A worker with one thread is silent while it writes a large export, and must not be killed.
timeout = 300
