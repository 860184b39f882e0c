"""Parsing XML, with lines for messages. No entity is expanded or fetched."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np

from mxdask.errors import InputError
from mxdask.filesystems import shown
from mxdask.io.files import open_bytes
from mxdask.io.formats.lines import Places

CURE = "Mend it, or export it again."
_LINE = "#line"  # No attribute in a file can have this name.


class XmlFile:
    def __init__(self, path: str) -> None:
        self.path = shown(path)

    def _parse(self, path: str, *handlers: Callable[..., Any]) -> None:
        """The handlers are for an element's start, its end, and text."""
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = handlers
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        with open_bytes(path) as stream:
            try:
                parser.ParseFile(stream)
            except InputError:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:
                self.fail(f"this is not sound XML ({str(error).partition(': line')[0]})")
        del self._parser  # It holds this object, so only the cycle collector would free the rows.

    def fail(self, cause: str, cure: str = CURE, at: Element | None = None) -> NoReturn:
        line = self._parser.CurrentLineNumber if at is None else at.get(_LINE)
        raise InputError(f"{self.path}, line {line}: {cause}. {cure}") from None

    def _refuse_entity(self, name: str, *_: Any) -> None:
        self.fail(f"the XML entity {name!r} is not expanded", "Write its text in its place.")


class Tree(XmlFile):
    def __init__(self, path: str, root: str) -> None:
        super().__init__(path)
        builder = TreeBuilder()

        def start(tag: str, attributes: dict[str, Any]) -> None:
            attributes[_LINE] = self._parser.CurrentLineNumber
            builder.start(tag.rpartition(":")[2], attributes)

        self._parse(path, start, builder.end, builder.data)
        self.root = builder.close()
        if self.root.tag != root:
            self.fail(f"expected <{root}>, not <{self.root.tag}>", at=self.root)

    def places(self, elements: Sequence[Element]) -> Places:
        return Places(self.path, np.array([each.get(_LINE) for each in elements], np.int64))

    def required(self, elements: Sequence[Element], name: str) -> list[str]:
        return [e.get(name) or self.fail(f"this {e.tag} has no {name}", at=e) for e in elements]
