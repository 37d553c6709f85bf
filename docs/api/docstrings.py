"""A Griffe extension that prepares the docstrings for the API reference."""

import re

import griffe

DOCTEST = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


class Docstrings(griffe.Extension):
    def on_module(self, *, mod, **_):
        # Outside an Examples section, Markdown would take the prompts for a quotation.
        if mod.docstring:
            mod.docstring.value = DOCTEST.sub(r"```pycon\n\g<0>\n```", mod.docstring.value)

    def on_class(self, *, cls, **_):
        # The estimators' shared parameters are put into their docstrings at import time.
        if any(d.callable_path.endswith(".with_shared_docs") for d in cls.decorators):
            cls.docstring.value = griffe.dynamic_import(cls.path).__doc__
        follow_signature(cls)

    def on_function(self, *, func, **_):
        # An override without a docstring keeps its base's, as it does in help().
        if func.docstring is None and func.parent.is_class:
            bases = (base.members.get(func.name) for base in func.parent.mro())
            func.docstring = next((f.docstring for f in bases if f and f.docstring), None)
        else:
            follow_signature(func)


def follow_signature(obj):
    """Give each parameter its own default and annotation.

    Griffe takes the first of ``{"a", "b"}`` for the default, and describes all of ``a, b, c`` by a.
    """
    if obj.docstring is None or not obj.parameters:
        return
    signature = {parameter.name: parameter for parameter in obj.parameters}
    for section in obj.docstring.parsed:
        if section.kind is not griffe.DocstringSectionKind.parameters:
            continue
        for entry in section.value:
            if own := signature.get(entry.name):
                entry.value = own.default
                if any(entry.annotation is other.annotation for other in obj.parameters):
                    entry.annotation = own.annotation
