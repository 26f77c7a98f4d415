"""Gives a plain `gunicorn wsgi:app` in this folder the same settings as `protostudy serve`."""

from study.web.gunicorn_config import *  # noqa: F403
