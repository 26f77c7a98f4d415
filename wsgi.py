"""The WSGI entry point: `gunicorn wsgi:app`."""

from study.app import create_app

app = create_app()
