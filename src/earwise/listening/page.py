"""Writing a self-contained HTML page from the templates in `pages/`."""

import base64
import functools
import os
from pathlib import Path
from typing import Any

from earwise.base.files import require_suffix
from earwise.base.text import writing_text


@functools.cache
def _templates() -> Any:
    import jinja2

    loader = jinja2.FileSystemLoader(Path(__file__).with_name("pages"))
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates


def require_page(path: str | os.PathLike[str]) -> None:
    require_suffix(path, [".html", ".htm"])


def write_page(path: str | os.PathLike[str], template: str, **values: Any) -> None:
    """Values that are iterators are written as they come."""
    with writing_text(path) as file:
        file.writelines(_templates().get_template(template).generate(values))


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()
