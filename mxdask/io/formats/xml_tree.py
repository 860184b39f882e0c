"""An XML file as elements that know their lines. No entity is expanded or fetched."""

from collections.abc import Sequence
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import open_bytes
from mxdask.io.formats.lines import Places

_LINE = "#line"  # No attribute in a file can have this name.
_CURE = "Mend it, or export it again."


class Document:
    """Tags lose their prefixes, so ``<y:NodeLabel>`` is found as ``NodeLabel``."""

    def __init__(self, path: str, root: str) -> None:
        self.path = shown(path)
        parser, builder = expat.ParserCreate(), TreeBuilder()

        def start(tag: str, attributes: dict[str, Any]) -> None:
            attributes[_LINE] = parser.CurrentLineNumber
            builder.start(tag.rpartition(":")[2] if ":" in tag else tag, attributes)

        def refuse_entity(name: str, *_: Any) -> None:
            cause = f"the XML entity {name!r} is not expanded"
            self._fail(parser.CurrentLineNumber, cause, "Write its text in its place.")

        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = start, builder.end
        parser.CharacterDataHandler = builder.data
        parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
        with open_bytes(path) as stream:
            try:
                parser.ParseFile(stream)
            except InputError:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:
                cause = f"this is not sound XML ({str(error).partition(': line')[0]})"
                self._fail(parser.CurrentLineNumber, cause, _CURE)
        self.root = builder.close()
        # These refer back to the parser, and the cycle would keep the tree in memory.
        parser.StartElementHandler = parser.EntityDeclHandler = parser.SkippedEntityHandler = None
        if self.root.tag != root:
            self.fail(self.root, f"expected <{root}>, not <{self.root.tag}>")

    def _fail(self, line: Any, cause: str, cure: str) -> NoReturn:
        raise InputError(f"{self.path}, line {line}: {cause}. {cure}") from None

    def fail(self, element: Element, cause: str, cure: str = _CURE) -> NoReturn:
        self._fail(element.get(_LINE), cause, cure)

    def places(self, elements: Sequence[Element]) -> Places:
        return Places(self.path, np.array([each.get(_LINE) for each in elements], np.int64))

    def required(self, elements: Sequence[Element], name: str) -> list[str]:
        return [e.get(name) or self.fail(e, f"this {e.tag} has no {name}") for e in elements]
