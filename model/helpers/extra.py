"""The check that comes before any import of torch."""

from importlib.util import find_spec

from protostudy.errors import UserError


def require_torch(*also: str) -> None:
    if missing := [name for name in ("torch", "transformers", *also) if find_spec(name) is None]:
        raise UserError(
            f"This needs {' and '.join(missing)}, which a plain installation leaves out.",
            remedy="Install the [model] extra: in Protostudy's folder, `pip install '.[model]'`.",
        )
